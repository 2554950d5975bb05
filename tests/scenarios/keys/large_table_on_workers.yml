about: A table large enough for PostgreSQL's workers gets the same changes and refusals as a small one.
engines: [postgres]
for_each:
  key: {column: id, list: "[id, site]"}
  deletes: [invalidate, new_record]
columns: id bigint, site text, value integer
config: {unique_key: $key, strategy: check, check_cols: [value], hard_deletes: $deletes}
steps:
  - now: 2026-06-01
    sql: |
      insert into raw.items
      select n, case when n % 3 > 0 then 'x' end, 0 from generate_series(1, 101000) as n
  - run: snapshot --debug
    now: 2026-06-02
    sql: |
      delete from raw.items where id % 1000 = 1;
      update raw.items set value = null where id % 500 = 0;
      insert into raw.items values (0, null, 0), (-1, 'x', 0)
    stderr: [parallel_tuple_cost, "not exists"]
    output: |
      inserted | updated | deleted | unchanged
      2 | 202 | 101 | 100697
  - run: snapshot --debug
    now: 2026-06-03
    sql: insert into raw.items values (1, 'x', 7)
    stderr: [parallel_tuple_cost]
    output: |
      inserted | updated | deleted | unchanged
      1 | 0 | 0 | 100901
    select: |
      with live as (
          select id, site, value from analytics.items_snapshot as s
          where dbt_valid_to is null and to_jsonb(s) ->> 'dbt_is_deleted' is distinct from 'True'
      )
      (table live except all table raw.items) union all (table raw.items except all table live)
    rows: ""
  - now: 2026-06-04
    sql: insert into raw.items values (null, null, 0)
    exit: 1
    unchanged: false
    stderr: ["null"]
  - now: 2026-06-04
    sql: update raw.items set id = 4711, site = 'x', value = 5 where id is null
    exit: 1
    unchanged: false
    stderr: ["4711", on_duplicate]
    log: [create, snapshot, snapshot]
