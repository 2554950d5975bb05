about: After `--reset`, an old version is an error and never the new table's rows.
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all}
steps:
  - {now: 2026-06-01, source: "(1, 'A')"}
  - {run: tag create items_snapshot old}
  - {run: snapshot --reset, now: 2026-06-02, source: "(1, 'B')", sql: drop table analytics.items_snapshot}
  - {run: query items_snapshot --at old, exit: 1, stderr: ["error:"]}
  - run: snapshot --reset
    now: 2026-06-03
    source: (1, 'C')
    rows: |
      1 | B | 2026-06-02 | 2026-06-03
      1 | C | 2026-06-03 | null
