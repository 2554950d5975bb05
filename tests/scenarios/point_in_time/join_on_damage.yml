about: A fact is not doubled by overlapping versions that dbt left.
for_each:
  end: {open: "null", later: "'2026-04-01'"}
config: {unique_key: id, strategy: timestamp, updated_at: updated_at}
steps:
  - inherited: (1, 'A', '2026-01-01', $end), (1, 'B', '2026-02-01', null)
    sql: create table raw.sales as select 7 as sale, 1 as item_id, date '2026-03-01' as sold_at
    run: join items_snapshot raw.sales --on item_id=id --time sold_at
    output: |
      sale | value
      7 | B
