about: A key that dbt has multiplied is refused for its duplicates, and then for its history.
config: {unique_key: id, strategy: timestamp, updated_at: updated_at}
steps:
  - inherited: (4711, 'A', '2026-01-01', null), (4711, 'B', '2026-01-01', null)
    source: (4711, 'C', '2026-02-01'), (4711, 'D', '2026-02-01')
    now: 2026-06-01
    exit: 1
    stderr: ["4711", on_duplicate]
  - source: (4711, 'C', '2026-02-01')
    now: 2026-06-01
    exit: 1
    stderr: ["4711", repair]
