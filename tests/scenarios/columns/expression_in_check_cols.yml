about: An expression in check_cols is applied to both sides.
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: [upper(value)]}
steps:
  - now: 2026-06-01
    source: (1, 'a'), (2, 'a')
  - now: 2026-06-02
    source: (1, 'A'), (2, 'b')
    rows: |
      1 | a | 2026-06-01 | null
      2 | a | 2026-06-01 | 2026-06-02
      2 | b | 2026-06-02 | null
