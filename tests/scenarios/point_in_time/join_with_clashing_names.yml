about: A column that both sides have is kept twice, the snapshot's under a longer name.
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all}
steps:
  - {now: 2026-06-01, source: "(1, 'of the item')"}
  - sql: |
      create table raw.sales (id integer, item integer, value text, items_snapshot_value text, sold_at date);
      insert into raw.sales values (7, 1, 'of the sale', 'also of the sale', '2026-07-01')
    run: join items_snapshot raw.sales --on item=id --time sold_at
    output: |
      id | items_snapshot_id | value | items_snapshot_value | items_snapshot_items_snapshot_value
      7 | 1 | of the sale | also of the sale | of the item
