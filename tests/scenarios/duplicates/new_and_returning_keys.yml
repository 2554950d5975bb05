about: Duplicates of a new key and of a returning one are refused as well.
for_each:
  mode: [invalidate, new_record]
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all, hard_deletes: $mode}
steps:
  - now: 2026-06-01
    source: (4711, 'A'), (2, 'A')
  - now: 2026-06-02
    source: (2, 'A')
  - now: 2026-06-03
    source: (2, 'A'), (4711, 'A'), (4711, 'B')
    exit: 1
    stderr: ["4711"]
  - now: 2026-06-03
    source: (2, 'A'), (8150, null), (8150, '')
    exit: 1
    stderr: ["8150"]
