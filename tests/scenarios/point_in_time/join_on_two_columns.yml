about: A join on a key of two columns needs both, and names a column that is missing.
columns: id integer, site text, value text
config: {unique_key: [id, site], strategy: check, check_cols: all}
steps:
  - {now: 2026-06-01, source: "(1, 'x', 'A'), (1, 'y', 'B')"}
  - sql: create table raw.sales as select 1 as item_id, cast('y' as text) as shop, date '2026-07-01' as sold_at
    run: join items_snapshot raw.sales --on item_id=id --on shop=site --time sold_at
    output: |
      item_id | value
      1 | B
  - {run: join items_snapshot raw.sales --on item_id=id --time sold_at, exit: 2, stderr: [site]}
  - {run: join items_snapshot raw.sales --on item_id=id --on shop=site --time sold, exit: 2, stderr: [sold_at]}
