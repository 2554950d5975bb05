about: A dump from within the recorded history is refused, before any other is loaded.
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all}
files:
  items_2026-01-01.csv: "id,value\n1,X\n"
  items_2026-06-05.csv: "id,value\n1,Y\n"
steps:
  - {now: 2026-06-01, source: "(1, 'A')"}
  - {now: 2026-06-10, source: "(1, 'B')"}
  - run: backfill items_snapshot items_2026-01-01.csv items_2026-06-05.csv
    exit: 1
    stderr: [items_2026-06-05.csv]
