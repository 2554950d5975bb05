about: A first load large enough for PostgreSQL's workers has every row, with ids in the snapshot's zone.
engines: [postgres]
columns: id bigint, updated_at timestamptz
config: {unique_key: id, strategy: timestamp, updated_at: updated_at, meta: {dimsnap: {timezone: Asia/Tokyo}}}
steps:
  - run: snapshot --debug
    now: 2026-06-01
    sql: |
      insert into raw.items select n, '2026-01-01 00:00+00' from generate_series(1, 200000) as n;
      alter table raw.items set (parallel_workers = 2);
      analyze raw.items
    stderr: [parallel_tuple_cost]
    output: |
      inserted | updated | deleted
      200000 | 0 | 0
    select: |
      select count(*), count(distinct id) from analytics.items_snapshot
      where dbt_scd_id = md5(id || '|2026-01-01 09:00:00+09')
    rows: 200000 | 200000
