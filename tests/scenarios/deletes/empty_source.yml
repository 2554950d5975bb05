about: An empty source closes every row, with a warning that gives the way back.
for_each:
  mode: [invalidate, new_record]
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all, hard_deletes: $mode}
steps:
  - now: 2026-06-01
    source: (1, 'A')
  - now: 2026-06-02
    source: ""
    stderr: ["warning:", rollback items_snapshot --to 1]
    rows:
      invalidate: |
        1 | A | 2026-06-01 | 2026-06-02
      new_record: |
        1 | A | 2026-06-01 | 2026-06-02
        1 | A | 2026-06-02 | null
  - run: rollback items_snapshot --to 1
    rows: |
      1 | A | 2026-06-01 | null
