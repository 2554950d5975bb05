about: A column is widened before comparing, so that no digit is rounded away.
not_on_trino: Iceberg has no such change of type.
columns: id integer, value numeric(10,2)
config: {unique_key: id, strategy: check, check_cols: all}
steps:
  - now: 2026-06-01
    source: (1, 1.23), (2, 5.5)
  - now: 2026-06-02
    columns: id integer, value numeric(12,4)
    source: (1, 1.2345), (2, 5.5)
    types: {value: "numeric(12,4)"}
    rows: |
      1 | 1.2300 | 2026-06-01 | 2026-06-02
      1 | 1.2345 | 2026-06-02 | null
      2 | 5.5000 | 2026-06-01 | null
