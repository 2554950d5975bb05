about: Tags and branches share one set of names, which start with a letter and never move by accident.
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all}
steps:
  - {now: 2026-06-01, source: "(1, 'A')"}
  - {run: tag create items_snapshot kept}
  - {run: branch create items_snapshot trial}
  - {now: 2026-06-02, source: "(1, 'B')"}
  - {run: tag create items_snapshot kept, exit: 1, stderr: [kept]}
  - {run: tag create items_snapshot trial, exit: 1, stderr: [trial]}
  - {run: branch create items_snapshot kept, exit: 1, stderr: [kept]}
  - {run: snapshot --branch kept, now: 2026-06-03, source: "(1, 'C')", exit: 1, stderr: [kept]}
  - {run: tag create items_snapshot 2026q4, exit: 2, stderr: [letter]}
  - {run: branch create items_snapshot main, exit: 2, stderr: [main]}
  - run: tag list items_snapshot
    output: |
      name | version | expires_at | copied
      kept | 1 | null | false
  - run: branch list items_snapshot
    output: |
      name | base | version
      trial | 1 | 1
  - {run: tag drop items_snapshot kept}
  - {run: query items_snapshot --at kept, exit: 1, stderr: [kept]}
