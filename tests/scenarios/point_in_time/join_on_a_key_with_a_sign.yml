about: Without --on, a key column whose name has `=` in it is looked for under that name.
engines: [duckdb, postgres]
columns: '"a=b" integer, value text'
config: {unique_key: '"a=b"', strategy: check, check_cols: all}
steps:
  - {now: 2026-06-01, source: "(1, 'A')"}
  - sql: create table raw.sales as select 7 as sale, 1 as "a=b", date '2026-07-01' as sold_at
    run: join items_snapshot raw.sales --time sold_at
    output: |
      sale | value
      7    | A
