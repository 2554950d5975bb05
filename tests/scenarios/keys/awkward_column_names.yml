about: Columns named like the engine's row ids or like SQL keywords are only data.
columns: id integer, rowid integer, "order" text, "source" text, "change" text
config: {unique_key: id, strategy: check, check_cols: all, hard_deletes: invalidate}
show: id, rowid, "order", "source", "change", dbt_valid_from, dbt_valid_to
steps:
  - now: 2026-06-01
    source: (1, 0, 'A', 's', 'c'), (2, 0, 'A', 's', 'c'), (3, 0, 'A', 's', 'c')
  - now: 2026-06-02
    source: (1, 0, 'A', 's', 'c'), (2, 0, 'B', 's', 'c')
    rows: |
      1 | 0 | A | s | c | 2026-06-01 | null
      2 | 0 | A | s | c | 2026-06-01 | 2026-06-02
      2 | 0 | B | s | c | 2026-06-02 | null
      3 | 0 | A | s | c | 2026-06-01 | 2026-06-02
  - run: rollback items_snapshot --to 1
    rows: |
      1 | 0 | A | s | c | 2026-06-01 | null
      2 | 0 | A | s | c | 2026-06-01 | null
      3 | 0 | A | s | c | 2026-06-01 | null
