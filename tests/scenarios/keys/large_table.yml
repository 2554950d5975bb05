about: A table large enough to be compared in ranges of keys loses no change at their edges or beyond them.
engines: [duckdb]
columns: id bigint, value integer
config: {unique_key: id, strategy: check, check_cols: all, hard_deletes: invalidate}
files:
  profiles.yml: |
    shop:
      target: dev
      outputs:
        dev: {type: duckdb, path: warehouse.duckdb, schema: analytics, settings: {threads: 1}}
steps:
  - now: 2026-06-01
    sql: insert into raw.items select range, 0 from range(614400)
  - run: snapshot --debug
    now: 2026-06-02
    sql: |
      create or replace table raw.items as
      select range as id, cast(range % 2048 in (0, 2047) as integer) as value
      from range(2048, 616448) where range % 2048 <> 1
    stderr: ["_dimsnap_key_1 >="]
    output: |
      inserted | updated | deleted | unchanged
      2047 | 598 | 2347 | 611455
    select: |
      with live as (select id, value from analytics.items_snapshot where dbt_valid_to is null)
      (from live except all from raw.items) union all (from raw.items except all from live)
    rows: ""
  - now: 2026-06-03
    sql: insert into raw.items values (null, 0)
    exit: 1
    unchanged: false
    stderr: ["null"]
  - now: 2026-06-03
    sql: update raw.items set id = 300000, value = 5 where id is null
    exit: 1
    unchanged: false
    stderr: ["300000"]
    log: [create, snapshot]
