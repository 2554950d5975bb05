about: A deletion has no time in a table whose times are numbers, so it is refused.
columns: id integer, value text, updated_at bigint
config: {unique_key: id, strategy: timestamp, updated_at: updated_at, hard_deletes: invalidate}
steps:
  - sql: |
      create schema analytics;
      create table analytics.items_snapshot (id integer, value text, updated_at bigint, dbt_scd_id text,
          dbt_updated_at bigint, dbt_valid_from bigint, dbt_valid_to bigint);
      insert into analytics.items_snapshot values (1, 'A', 900, 'a', 900, 900, null), (2, 'A', 900, 'b', 900, 900, null)
    source: (2, 'A', 900)
    now: 2026-06-01
    exit: 1
    stderr: [items_snapshot, number]
