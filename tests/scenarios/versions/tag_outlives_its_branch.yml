about: A tag on a branch's commit keeps its rows when the branch is dropped and the log expired.
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all}
steps:
  - {now: 2026-06-01, source: "(1, 'A')"}
  - {now: 2026-06-02, source: "(1, 'B')", run: snapshot --branch trial}
  - {now: 2026-06-03, source: "(1, 'C')", run: snapshot --branch trial}
  - {run: tag create items_snapshot kept --at trial}
  - {run: branch drop items_snapshot trial}
  - {run: branch create items_snapshot trial}
  - {now: 2026-06-04, source: "(1, 'D')"}
  - {now: 2026-06-05, source: "(1, 'E')"}
  - {run: expire items_snapshot --older-than 0s --retain-last 1}
  - run: query items_snapshot --at trial
    output: |
      value
      A
  - {run: verify}
  - run: rollback items_snapshot --to kept
    rows: |
      1 | A | 2026-06-01 | 2026-06-02
      1 | B | 2026-06-02 | 2026-06-03
      1 | C | 2026-06-03 | null
