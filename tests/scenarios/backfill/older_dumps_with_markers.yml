about: Dumps in front of a history with markers and a sentinel keep to both.
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all, hard_deletes: new_record, dbt_valid_to_current: "cast('2100-01-01' as timestamp)"}
show: id, value, dbt_valid_from, dbt_valid_to, dbt_is_deleted
files:
  items_2026-01-01.csv: "id,value\n1,same\n2,gone\n3,back\n"
  items_2026-02-01.csv: "id,value\n1,same\n"
  items_2025-01-01.csv: "id,value\n1,oldest\n2,gone\n"
steps:
  - {now: 2026-06-01, source: "(1, 'same'), (3, 'back')"}
  - {run: tag create items_snapshot before}
  - run: backfill items_snapshot items_2026-01-01.csv items_2026-02-01.csv
  - run: backfill items_snapshot items_2025-01-01.csv
    rows: |
      1 | oldest | 2025-01-01 | 2026-01-01 | False
      1 | same   | 2026-01-01 | 2100-01-01 | False
      2 | gone   | 2025-01-01 | 2026-02-01 | False
      2 | gone   | 2026-02-01 | 2100-01-01 | True
      3 | back   | 2026-01-01 | 2026-02-01 | False
      3 | back   | 2026-02-01 | 2026-06-01 | True
      3 | back   | 2026-06-01 | 2100-01-01 | False
  - {now: 2026-06-02, unchanged: true}
  - {run: verify}
