about: A bad dump stops the replay after the good ones, which are skipped once it is mended.
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all}
files:
  items_2026-01-01.csv: "id,value\n4711,A\n"
  items_2026-01-15.csv: "id,value\n4711,A\n"
  items_2026-02-01.csv: "id,value\n4711,B\n"
  items_2026-03-01.csv: "id,value\n4711,C\n4711,D\n"
steps:
  - run: backfill items_snapshot items_2026-01-01.csv items_2026-01-15.csv items_2026-02-01.csv items_2026-03-01.csv
    exit: 1
    unchanged: false
    stderr: [items_2026-03-01.csv, "4711"]
  - run: backfill items_snapshot items_2026-01-01.csv items_2026-01-15.csv items_2026-02-01.csv items_2026-03-01.csv
    files:
      items_2026-03-01.csv: "id,value\n4711,C\n"
    rows: |
      4711 | A | 2026-01-01 | 2026-02-01
      4711 | B | 2026-02-01 | 2026-03-01
      4711 | C | 2026-03-01 | null
