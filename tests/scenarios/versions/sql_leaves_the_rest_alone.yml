about: sql passes over a common table of the same name, and over every kind of string.
not_on_trino: It has no escape strings.
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all}
steps:
  - {now: 2026-06-01, source: "(1, 'A')"}
  - run: sql
    args: ["with items_snapshot (a) as (select E'{{ 1 + 1 }}') select * from items_snapshot"]
    output: |
      a
      {{ 1 + 1 }}
  - run: sql
    args: [table items_snapshot version as of 1]
    output: |
      value
      A
