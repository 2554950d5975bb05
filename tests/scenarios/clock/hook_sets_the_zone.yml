about: The zone that a pre-hook sets is that of the run time, as under dbt.
engines: [duckdb, postgres]
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all, pre_hook: "set timezone = 'Asia/Tokyo'"}
steps:
  - now: "2026-06-01T00:00:00Z"
    source: (1, 'A')
    rows: |
      1 | A | 2026-06-01 09:00:00 | null
