about: A tag and a branch hold their versions; those between are errors and never another version's rows.
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all}
steps:
  - {now: 2026-06-01, source: "(1, 'A')"}
  - {run: tag create items_snapshot kept}
  - {now: 2026-06-02, source: "(1, 'B')"}
  - {now: 2026-06-03, source: "(1, 'C')"}
  - {run: branch create items_snapshot trial}
  - {now: 2026-06-04, source: "(1, 'D')"}
  - {run: tag create items_snapshot fleeting --retain 0s}
  - {now: 2026-06-05, source: "(1, 'E')"}
  - run: expire items_snapshot --older-than 0s --retain-last 1
    log: [create, snapshot, snapshot, snapshot, snapshot]
  - {run: query items_snapshot --at 2, exit: 1, stderr: [expired]}
  - {run: rollback items_snapshot --to 4, exit: 1, stderr: [expired]}
  - {run: changes items_snapshot --from kept, exit: 1, stderr: [expired]}
  - run: diff items_snapshot kept trial
    output: |
      value | _change
      A | update_before
      C | update_after
  - {run: verify}
  - run: rollback items_snapshot --to kept
    rows: 1 | A | 2026-06-01 | null
