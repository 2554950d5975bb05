about: first_valid_from may be a literal, and dbt_updated_at keeps the source's time.
for_each:
  time: [timestamp, timestamptz, date]
columns: id integer, value text, updated_at $time
config: {unique_key: id, strategy: timestamp, updated_at: updated_at, meta: {dimsnap: {first_valid_from: "'1970-01-01'"}}}
show: id, dbt_updated_at, dbt_valid_from, dbt_valid_to
steps:
  - now: 2026-06-01
    source: (1, 'A', '2026-01-01')
  - now: 2026-06-02
    source: (1, 'A', '2026-01-01'), (2, 'A', '2026-02-01')
    types: {dbt_valid_from: $time}
    rows: |
      1 | 2026-01-01 | 1970-01-01 | null
      2 | 2026-02-01 | 1970-01-01 | null
