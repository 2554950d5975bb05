about: A column keeps a type that the source's values survive, and an empty one takes theirs.
engines: [duckdb]
columns: id integer, value float, nested struct(a bigint), empty integer
config: {unique_key: id, strategy: check, check_cols: [value, nested]}
steps:
  - {now: 2026-06-01, source: "(1, 0.1, {a: 1}, null)"}
  - columns: id integer, value decimal(3, 1), nested struct(a integer), empty date
    now: 2026-06-02
    source: "(1, 0.1, {a: 1}, '2026-01-01')"
    types: {value: float, empty: date}
    rows: |
      1 | 0.1 | 2026-06-01 | null
