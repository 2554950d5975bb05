about: A dump that changed nothing still marks the time up to which the history is known.
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all}
files:
  items_2026-01-01.csv: "id,value\n1,X\n"
  items_2026-02-01.csv: "id,value\n1,Y\n"
  items_2026-03-01.csv: "id,value\n1,X\n"
steps:
  - run: backfill items_snapshot items_2026-01-01.csv items_2026-03-01.csv
  - {run: backfill items_snapshot items_2026-02-01.csv, exit: 1, stderr: [inside]}
