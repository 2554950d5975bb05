about: The clock rule holds for returning keys under `check` with updated_at, for every form of key.
for_each:
  key: {column: id, list: "[id, site]", expression: "site || cast(id as varchar)"}
columns: id integer, site text, value text, updated_at timestamp
config: {unique_key: $key, strategy: check, check_cols: [value], updated_at: updated_at, hard_deletes: invalidate}
steps:
  - now: 2026-06-01
    source: (1, 'x', 'A', '2026-01-01'), (2, 'x', 'A', '2026-01-01'), (3, 'x', 'A', '2026-01-01')
  - now: 2026-06-02
    source: (3, 'x', 'A', '2026-01-01')
  - now: 2026-06-03
    source: (1, 'x', 'A', '2026-03-01'), (2, 'x', 'A', '2026-06-02'), (3, 'x', 'A', '2026-01-01')
    rows: |
      1 | A | 2026-01-01 | 2026-06-02
      1 | A | 2026-06-03 | null
      2 | A | 2026-01-01 | 2026-06-02
      2 | A | 2026-06-02 | null
      3 | A | 2026-01-01 | null
