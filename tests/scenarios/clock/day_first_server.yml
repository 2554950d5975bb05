about: The database's date order is the one that dbt would get.
engines: [postgres]
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all}
query: select id, cast(value as date) as value from raw.items
steps:
  - now: 2026-06-01
    source: (1, '01/02/2024')
    sql: do $$ begin execute format('alter database %I set datestyle = ISO, DMY', current_database()); end $$
    select: select to_char(value, 'YYYY-MM-DD') from analytics.items_snapshot
    rows: |
      2024-02-01
