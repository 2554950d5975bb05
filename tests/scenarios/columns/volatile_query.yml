about: A query that gives other rows each time it is read is read once.
config: {unique_key: id, strategy: check, check_cols: [value], hard_deletes: invalidate}
query: |
  select id, random() < 0.5 as value
  from {{ 'unnest(sequence(1, 400))' if target.type == 'trino' else 'generate_series(1, 400)' }} as numbers (id)
  where random() < 0.9
steps:
  - now: 2026-06-01
  - now: 2026-06-02
    select: |
      select count(*) > 50, count(*) filter (where old.value = new.value)
      from analytics.items_snapshot as old
      join analytics.items_snapshot as new on new.id = old.id and new.dbt_valid_from = old.dbt_valid_to
    rows: true | 0
  - run: verify
