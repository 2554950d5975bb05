about: "`on_late: version` records a late row once, at the run time."
for_each:
  time: [timestamp, timestamptz, date]
columns: id integer, value text, updated_at $time
config: {unique_key: id, strategy: timestamp, updated_at: updated_at, meta: {dimsnap: {on_late: version}}}
show: id, value, dbt_updated_at, dbt_valid_from, dbt_valid_to
steps:
  - now: 2026-06-01
    source: (1, 'A', '2026-02-01'), (2, 'A', '2026-02-01')
  - now: 2026-06-02
    source: (1, 'B', '2026-01-01'), (2, 'A', '2026-01-01')
  - now: 2026-06-03
    unchanged: true
    rows: |
      1 | A | 2026-02-01 | 2026-02-01 | 2026-06-02
      1 | B | 2026-01-01 | 2026-06-02 | null
      2 | A | 2026-02-01 | 2026-02-01 | null
