about: A dbt table that has text or number times keeps them.
for_each:
  time: [text, bigint]
columns: id integer, value text, updated_at $time
config: {unique_key: id, strategy: timestamp, updated_at: updated_at}
steps:
  - source:
      text: (1, 'A', '2026-01-01T08:00'), (2, 'A', '2026-01-01T08:00')
      bigint: (1, 'A', 900), (2, 'A', 900)
    sql: |
      create schema analytics;
      create table analytics.items_snapshot as
      select *, md5(cast(id as text) || '|' || cast(updated_at as text)) as dbt_scd_id, updated_at as dbt_updated_at,
          updated_at as dbt_valid_from, nullif(updated_at, updated_at) as dbt_valid_to
      from raw.items
    now: 2026-06-01
    log: [adopt]
  - now: 2026-06-02
    source:
      text: (1, 'B', '2026-02-01T08:00'), (2, 'A', '2026-01-01T08:00')
      bigint: (1, 'B', 1000), (2, 'A', 900)
    types: {dbt_updated_at: $time, dbt_valid_from: $time, dbt_valid_to: $time}
    rows:
      text: |
        1 | A | 2026-01-01T08:00 | 2026-02-01T08:00
        1 | B | 2026-02-01T08:00 | null
        2 | A | 2026-01-01T08:00 | null
      bigint: |
        1 | A | 900  | 1000
        1 | B | 1000 | null
        2 | A | 900  | null
  - run: verify
