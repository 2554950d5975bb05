about: A source column named like a meta column is refused, until the meta column is renamed.
for_each:
  column: [dbt_valid_to, dbt_scd_id]
columns: id integer, value text, $column text
config: {unique_key: id, strategy: check, check_cols: all}
steps:
  - now: 2026-06-01
    source: (1, 'A', 'x')
    exit: 1
    stderr: [$column, snapshot_meta_column_names]
  - now: 2026-06-01
    config: {snapshot_meta_column_names: {$column: own_meta}}
  - now: 2026-06-02
    unchanged: true
    show: id, value, $column, dbt_valid_from
    rows: 1 | A | x | 2026-06-01
