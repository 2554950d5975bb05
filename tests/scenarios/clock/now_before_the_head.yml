about: A run time before that of the last commit is refused.
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all}
steps:
  - now: 2026-06-02
    source: (1, 'A')
  - now: 2026-06-01
    source: (1, 'B')
    exit: 1
    stderr: [items_snapshot, 2026-06-02]
