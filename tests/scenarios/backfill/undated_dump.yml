about: A dump with no date in its name needs `--now`, and is read with the table's types.
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all}
files:
  export.csv: "id,value\n1,007\n"
  second.csv: "id,value\n1,008\n"
steps:
  - {now: 2026-06-01, source: "(1, '7')"}
  - {run: backfill items_snapshot export.csv, exit: 2, stderr: [export.csv, --now]}
  - {run: backfill items_snapshot export.csv second.csv, now: 2026-07-01, exit: 2, stderr: [--now]}
  - run: backfill items_snapshot export.csv
    now: 2026-07-01 06:00:00
    types: {id: integer, value: text}
    rows: |
      1 | 7   | 2026-06-01          | 2026-07-01 06:00:00
      1 | 007 | 2026-07-01 06:00:00 | null
