about: Rows stay current when a new zone makes dbt_valid_to_current another instant.
columns: id integer, value text, updated_at timestamptz
config: {unique_key: id, strategy: timestamp, updated_at: updated_at, dbt_valid_to_current: "cast('9999-12-31' as date)"}
steps:
  - {now: 2026-06-01, source: "(1, 'A', '2026-01-01'), (2, 'A', '2026-01-01')"}
  - config: {meta: {dimsnap: {timezone: Europe/Berlin}}}
    now: 2026-06-02
    source: (1, 'B', '2026-02-01'), (2, 'A', '2026-01-01')
    damaged: true
  - run: query items_snapshot
    output: |
      id | value
      1  | B
      2  | A
