about: A dump goes in front of a table that dbt wrote under `timestamp`.
config: {unique_key: id, strategy: timestamp, updated_at: updated_at}
files:
  items_2025-06-01.csv: "id,value,updated_at\n1,old,2025-05-01\n2,A,2025-01-01\n"
steps:
  - inherited: (1, 'A', '2026-01-01', null), (2, 'A', '2026-01-01', null)
    run: backfill items_snapshot items_2025-06-01.csv
    select: select id, value, dbt_valid_from, dbt_valid_to from analytics.items_snapshot where id = 1
    rows: |
      1 | old | 2025-05-01 | 2026-01-01
      1 | A   | 2026-01-01 | null
  - {run: verify}
