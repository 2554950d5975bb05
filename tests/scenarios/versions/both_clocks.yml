about: "`--as-of` and `--at` combine: a late row changes what a past day looks like."
config: {unique_key: id, strategy: timestamp, updated_at: updated_at}
steps:
  - {now: 2026-06-01, source: "(1, 'A', '2026-01-01')"}
  - {now: 2026-06-02, source: "(1, 'B', '2026-02-01')"}
  - run: query items_snapshot --as-of 2026-03-01 --at 1
    output: |
      value
      A
  - run: query items_snapshot --as-of 2026-03-01 --at main
    output: |
      value
      B
