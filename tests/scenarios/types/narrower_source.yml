about: A narrower source is cast up, and the table's types stay.
columns: id bigint, value text, price numeric(12,4)
config: {unique_key: id, strategy: check, check_cols: all}
show: id, value, price, dbt_valid_to
steps:
  - now: 2026-06-01
    source: (1, '007', 1.5), (2, '8', 1.5), (3, '9', 1.2345)
  - now: 2026-06-02
    columns: id integer, value integer, price numeric(6,2)
    source: (1, 7, 1.5), (2, 8, 1.5), (3, 9, 1.23)
    types: {id: bigint, value: text, price: "numeric(12,4)"}
    rows: |
      1 | 007 | 1.5000 | 2026-06-02
      1 | 7   | 1.5000 | null
      2 | 8   | 1.5000 | null
      3 | 9   | 1.2345 | 2026-06-02
      3 | 9   | 1.2300 | null
