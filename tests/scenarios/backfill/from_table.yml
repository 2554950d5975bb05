about: Daily copies kept in a table are replayed like dumps, and the date column is no part of the rows.
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all, hard_deletes: invalidate}
steps:
  - sql: |
      create table raw.daily (copied_on date, id integer, value text);
      insert into raw.daily values
          ('2026-01-03', 1, 'B'), ('2026-01-01', 1, 'A'), ('2026-01-01', 2, 'A'), ('2026-01-02', 1, 'A')
    run: backfill items_snapshot --from-table raw.daily --date-column copied_on
  - sql: insert into raw.daily values ('2026-01-04', 1, 'B'), ('2026-01-04', 2, 'C')
    run: backfill items_snapshot --from-table raw.daily --date-column copied_on
    rows: |
      1 | A | 2026-01-01 | 2026-01-03
      1 | B | 2026-01-03 | null
      2 | A | 2026-01-01 | 2026-01-02
      2 | C | 2026-01-04 | null
  - run: query items_snapshot
    never: [copied_on]
