about: A dump whose commit was rolled back is loaded again.
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all}
files:
  items_2026-01-01.csv: "id,value\n1,A\n"
  items_2026-02-01.csv: "id,value\n1,B\n"
steps:
  - run: backfill items_snapshot items_2026-01-01.csv items_2026-02-01.csv
  - run: rollback items_snapshot --to 1
  - run: backfill items_snapshot items_2026-01-01.csv items_2026-02-01.csv
    rows: |
      1 | A | 2026-01-01 | 2026-02-01
      1 | B | 2026-02-01 | null
