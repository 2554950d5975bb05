about: A failing snapshot skips those that depend on it and stops no other.
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all}
files:
  snapshots/others.sql: |
    {% snapshot broken %}
    {{ config(unique_key='id', strategy='check', check_cols='all') }}
    select * from raw.missing_table
    {% endsnapshot %}
    {% snapshot downstream %}
    {{ config(unique_key='id', strategy='check', check_cols='all') }}
    select id from {{ ref('broken') }}
    {% endsnapshot %}
steps:
  - now: 2026-06-01
    source: (1, 'A')
    exit: 1
    unchanged: false
    stderr: [broken, missing_table]
    output: |
      snapshot | status
      broken | error
      downstream | skipped
      items_snapshot | success
    rows: |
      1 | A | 2026-06-01 | null
