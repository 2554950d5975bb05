about: The zone that a pre-hook sets is that of the run time, as under dbt, and then stays.
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all, pre_hook: "set time zone 'Asia/Tokyo'"}
steps:
  - now: "2026-06-01T00:00:00Z"
    source: (1, 'A')
  - config: {pre_hook: "set time zone 'Europe/Berlin'"}
    now: 2026-06-02 09:00:00
    source: (1, 'B')
    stderr: [keeps Asia/Tokyo]
    rows:
      duckdb, postgres: |
        1 | A | 2026-06-01 09:00:00 | 2026-06-02 09:00:00
        1 | B | 2026-06-02 09:00:00 | null
      trino: |
        1 | A | 2026-06-01 | 2026-06-02
        1 | B | 2026-06-02 | null
