about: A wholly NULL key is refused, on the first run too.
for_each:
  key: {column: id, list: "[id, site]", expression: "site || cast(id as varchar)"}
columns: id integer, site text, value text
config: {unique_key: $key, strategy: check, check_cols: [value]}
steps:
  - now: 2026-06-01
    source: (1, 'x', 'A'), (null, null, 'B')
    exit: 1
    stderr: ["error:", items_snapshot, "null"]
  - now: 2026-06-01
    source: (1, 'x', 'A')
  - now: 2026-06-02
    source: (1, 'x', 'Z'), (null, null, 'B')
    exit: 1
    stderr: ["error:", items_snapshot, "null"]
    rows: |
      1 | A | 2026-06-01 | null
