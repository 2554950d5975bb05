about: A key and a value outgrow integer.
columns: id integer, value integer
config: {unique_key: id, strategy: check, check_cols: all}
steps:
  - now: 2026-06-01
    source: (1, 7)
  - now: 2026-06-02
    columns: id bigint, value bigint
    source: (1, 9000000000), (9000000001, 7)
    types: {id: bigint, value: bigint}
    rows: |
      1          | 7          | 2026-06-01 | 2026-06-02
      1          | 9000000000 | 2026-06-02 | null
      9000000001 | 7          | 2026-06-02 | null
