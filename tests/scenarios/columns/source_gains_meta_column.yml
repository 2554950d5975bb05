about: A meta column's name is refused when the source gains it later.
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all}
steps:
  - now: 2026-06-01
    source: (1, 'A')
  - now: 2026-06-02
    columns: id integer, value text, dbt_valid_from timestamp
    source: (1, 'B', '2020-01-01')
    exit: 1
    stderr: [dbt_valid_from, snapshot_meta_column_names]
