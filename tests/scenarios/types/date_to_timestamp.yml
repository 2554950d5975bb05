about: When updated_at gains a time of day, so do the meta columns.
not_on_trino: Iceberg has no such change of type.
columns: id integer, value text, updated_at date
config: {unique_key: id, strategy: timestamp, updated_at: updated_at}
steps:
  - now: 2026-06-01
    source: (1, 'A', '2026-01-01')
  - now: 2026-06-02
    columns: id integer, value text, updated_at timestamp
    source: (1, 'B', '2026-01-01 09:30:00')
    types: {updated_at: timestamp, dbt_updated_at: timestamp, dbt_valid_from: timestamp, dbt_valid_to: timestamp}
    rows: |
      1 | A | 2026-01-01          | 2026-01-01 09:30:00
      1 | B | 2026-01-01 09:30:00 | null
  - run: query items_snapshot --all --at 1
    output: |
      value | dbt_valid_from | dbt_valid_to
      A | 2026-01-01 | null
