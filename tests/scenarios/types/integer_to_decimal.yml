about: Neither type holds the other, so the column takes the smallest that holds both.
not_on_trino: Iceberg has no such change of type.
columns: id integer, value integer
config: {unique_key: id, strategy: check, check_cols: all}
steps:
  - now: 2026-06-01
    source: (1, 1), (2, 2000000000)
  - now: 2026-06-02
    columns: id integer, value numeric(2,1)
    source: (1, 1.4)
    types: {value: "numeric(11,1)"}
    rows: |
      1 | 1.0          | 2026-06-01 | 2026-06-02
      1 | 1.4          | 2026-06-02 | null
      2 | 2000000000.0 | 2026-06-01 | null
