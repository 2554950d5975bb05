about: Dumps are replayed by the dates in their names, a commit each, and those already loaded are skipped.
for_each:
  mode: [invalidate, new_record]
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all, hard_deletes: $mode}
files:
  z_2026-01-01.csv: "id,value\n1,A\n2,A\n"
  y_20260201.csv: "id,value\n1,B\n"
  x_2026-03-01.csv: "id,value\n1,B\n2,C\n"
steps:
  - run: backfill items_snapshot y_20260201.csv z_2026-01-01.csv
    log: [backfill, backfill]
  - run: backfill items_snapshot x_2026-03-01.csv y_20260201.csv z_2026-01-01.csv
    log: [backfill, backfill, backfill]
    rows:
      invalidate: |
        1 | A | 2026-01-01 | 2026-02-01
        1 | B | 2026-02-01 | null
        2 | A | 2026-01-01 | 2026-02-01
        2 | C | 2026-03-01 | null
      new_record: |
        1 | A | 2026-01-01 | 2026-02-01
        1 | B | 2026-02-01 | null
        2 | A | 2026-01-01 | 2026-02-01
        2 | A | 2026-02-01 | 2026-03-01
        2 | C | 2026-03-01 | null
  - run: backfill items_snapshot x_2026-03-01.csv y_20260201.csv z_2026-01-01.csv
    unchanged: true
  - now: 2026-06-01
    source: (1, 'B'), (2, 'C')
    output: |
      inserted | updated | deleted
      0 | 0 | 0
