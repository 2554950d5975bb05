about: A table in the way that has no meta columns is left alone.
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all}
steps:
  - now: 2026-06-01
    source: (1, 'B')
    sql: create schema analytics; create table analytics.items_snapshot as select * from raw.items
    exit: 1
    stderr: [items_snapshot, dbt_scd_id, alias]
