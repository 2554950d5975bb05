about: An alias with quotes and one as long as a name can be each keep a log of their own.
not_on_trino: Its file metastore cannot drop a table with such a name.
for_each:
  alias:
    quotes: it''s a "table"; --
    long: a_name_of_sixty_three_bytes_which_is_all_that_postgres_allows_1
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all, alias: '$alias'}
files:
  snapshots/twin.yml: |
    snapshots:
      - name: twin
        relation: source('raw', 'items')
        config: {unique_key: id, strategy: check, check_cols: all, alias: a_name_of_sixty_three_bytes_which_is_all_that_postgres_allows_2}
steps:
  - {now: 2026-06-01, source: "(1, 'A')"}
  - {now: 2026-06-02, source: "(1, 'B')", log: [create, snapshot]}
  - run: rollback items_snapshot --to 1
  - run: query items_snapshot
    output: |
      value
      A
  - run: log twin
    output: |
      operation
      create
      snapshot
