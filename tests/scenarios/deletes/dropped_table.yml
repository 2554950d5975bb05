about: A table that the log knows is not started over without `--reset`.
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all}
steps:
  - now: 2026-06-01
    source: (1, 'A')
  - now: 2026-06-02
    source: (1, 'B')
    sql: drop table analytics.items_snapshot
    exit: 1
    stderr: [items_snapshot, --reset]
  - run: snapshot --reset
    now: 2026-06-02
    rows: |
      1 | B | 2026-06-02 | null
  - now: 2026-06-03
    source: (1, 'C')
    never: ["warning:"]
  - run: verify
