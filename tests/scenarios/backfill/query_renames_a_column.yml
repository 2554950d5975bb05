about: A file is read with the types of the one before it, whatever the query calls its columns.
config: {unique_key: id, strategy: check, check_cols: all}
query: select id, ver as value from {{ source('raw', 'items') }}
files:
  items_2026-01-01.csv: "id,ver\n1,1.5\n2,beta\n"
  items_2026-02-01.csv: "id,ver\n1,1.50\n"
steps:
  - run: backfill items_snapshot items_2026-01-01.csv items_2026-02-01.csv
    rows: |
      1 | 1.5  | 2026-01-01 | 2026-02-01
      1 | 1.50 | 2026-02-01 | null
      2 | beta | 2026-01-01 | null
