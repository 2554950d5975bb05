about: DATE intervals are read at any time of day.
columns: id integer, value text, updated_at date
config: {unique_key: id, strategy: timestamp, updated_at: updated_at}
steps:
  - {now: 2026-06-01, source: "(1, 'A', '2026-01-01')"}
  - {now: 2026-06-02, source: "(1, 'B', '2026-02-01')"}
  - run: query items_snapshot --as-of '2026-01-31 23:00'
    output: |
      value
      A
  - run: query items_snapshot --as-of '2026-02-01 00:01'
    output: |
      value
      B
