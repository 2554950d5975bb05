about: "'007' is not 7."
not_on_trino: Iceberg has no such change of type.
columns: id integer, value integer
config: {unique_key: id, strategy: check, check_cols: all}
steps:
  - now: 2026-06-01
    source: (1, 7), (2, 8)
  - now: 2026-06-02
    columns: id integer, value text
    source: (1, '007'), (2, '8')
    types: {value: text}
    rows: |
      1 | 7   | 2026-06-01 | 2026-06-02
      1 | 007 | 2026-06-02 | null
      2 | 8   | 2026-06-01 | null
