about: A changed row is a duplicate even when its twin equals the current version.
for_each:
  strategy:
    timestamp: "strategy: timestamp, updated_at: updated_at"
    check: "strategy: check, check_cols: [value], updated_at: updated_at"
config: {unique_key: id, $strategy}
steps:
  - now: 2026-06-01
    source: (4711, 'A', '2026-01-01')
  - now: 2026-06-02
    source: (4711, 'A', '2026-01-01'), (4711, 'B', '2026-02-01')
    exit: 1
    stderr: ["4711"]
