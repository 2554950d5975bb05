about: A tick is the smallest step that the column's type can hold.
not_on_trino: Iceberg has timestamps of one precision only.
columns:
  duckdb: id integer, value text, updated_at timestamp_s
  postgres: id integer, value text, updated_at timestamp(0)
config: {unique_key: id, strategy: check, check_cols: [value], updated_at: updated_at}
steps:
  - now: 2026-06-01
    source: (1, 'A', '2099-01-01')
  - now: 2026-06-02
    source: (1, 'B', '2099-01-01')
    rows: |
      1 | A | 2099-01-01          | 2099-01-01 00:00:01
      1 | B | 2099-01-01 00:00:01 | null
