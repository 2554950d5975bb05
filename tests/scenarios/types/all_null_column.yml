about: A source column that holds only NULL alters no type.
columns: id integer, value date
config: {unique_key: id, strategy: check, check_cols: all}
steps:
  - now: 2026-06-01
    source: (1, '2026-01-01')
  - now: 2026-06-02
    columns: id integer, value integer
    source: (1, null)
    types: {value: date}
    rows: |
      1 | 2026-01-01 | 2026-06-01 | 2026-06-02
      1 | null       | 2026-06-02 | null
