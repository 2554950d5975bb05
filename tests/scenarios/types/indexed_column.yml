about: Indexes survive the widening of a column.
not_on_trino: It has no indexes.
columns: id integer, value integer
config: {unique_key: id, strategy: check, check_cols: all}
steps:
  - now: 2026-06-01
    source: (1, 7)
  - now: 2026-06-02
    columns: id bigint, value bigint
    source: (1, 9000000000)
    sql: create index by_id on analytics.items_snapshot (id)
    types: {id: bigint, value: bigint}
    rows: |
      1 | 7          | 2026-06-01 | 2026-06-02
      1 | 9000000000 | 2026-06-02 | null
  - run: verify
    select:
      duckdb: select index_name from duckdb_indexes() where table_name = 'items_snapshot'
      postgres: select indexname from pg_indexes where tablename = 'items_snapshot'
    rows: by_id
