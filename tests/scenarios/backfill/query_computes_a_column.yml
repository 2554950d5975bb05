about: A file is not read with the type of a column that the query computes from it.
config: {unique_key: id, strategy: check, check_cols: all}
query: select id, cast(replace(value, 'kg', '') as integer) as value from {{ source('raw', 'items') }}
files:
  items_2026-01-01.csv: "id,value\n1,2kg\n"
  items_2026-02-01.csv: "id,value\n1,3kg\n"
steps:
  - run: backfill items_snapshot items_2026-01-01.csv items_2026-02-01.csv
    rows: |
      1 | 2 | 2026-01-01 | 2026-02-01
      1 | 3 | 2026-02-01 | null
