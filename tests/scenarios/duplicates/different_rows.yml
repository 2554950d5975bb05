about: Different rows for one key are refused, with the key and the way out, on the first run too.
for_each:
  strategy:
    timestamp: "strategy: timestamp, updated_at: updated_at"
    check: "strategy: check, check_cols: [value], updated_at: updated_at"
  key: {column: id, list: "[id, site]", expression: "site || cast(id as varchar)"}
columns: id integer, site text, value text, updated_at timestamp
config: {unique_key: $key, $strategy}
steps:
  - now: 2026-06-01
    source: (4711, 'x', 'A', '2026-01-01'), (4711, 'x', 'B', '2026-01-02'), (2, 'x', 'A', '2026-01-01')
    exit: 1
    stderr: ["error:", items_snapshot, "4711", on_duplicate]
  - now: 2026-06-01
    source: (4711, 'x', 'A', '2026-01-01'), (2, 'x', 'A', '2026-01-01')
    log: [create]
  - now: 2026-06-02
    source: (4711, 'x', 'B', '2026-02-01'), (4711, 'x', 'C', '2026-03-01'), (2, 'x', 'Z', '2026-02-01')
    exit: 1
    stderr: ["error:", items_snapshot, "4711", on_duplicate]
    rows: |
      2    | A | 2026-01-01 | null
      4711 | A | 2026-01-01 | null
