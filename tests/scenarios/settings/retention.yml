about: "`retention` gives the defaults of `expire`."
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all}
steps:
  - {now: 2026-06-01, source: "(1, 'A')"}
  - {now: 2026-06-02, source: "(1, 'B')"}
  - {now: 2026-06-03, source: "(1, 'C')"}
  - run: expire items_snapshot
    unchanged: true
  - run: expire items_snapshot
    config: {meta: {dimsnap: {retention: {max_age: 0s, min_commits: 2}}}}
  - run: query items_snapshot --at 1
    exit: 1
    stderr: [expired]
  - run: query items_snapshot --at 2
    output: |
      value
      B
