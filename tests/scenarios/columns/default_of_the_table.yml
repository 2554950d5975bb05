about: A column that only the table has gets its default, in a run and in a publish.
not_on_trino: Its columns have no defaults.
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all}
show: value, loaded_by
steps:
  - {now: 2026-06-01, source: "(1, 'A')"}
  - sql: alter table analytics.items_snapshot add column loaded_by text default 'etl'
    now: 2026-06-02
    source: (1, 'B')
  - {now: 2026-06-03, source: "(1, 'C')", args: [--audit]}
  - run: verify
    rows: |
      A | etl
      B | etl
      C | etl
