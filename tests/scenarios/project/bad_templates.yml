about: A template that cannot be rendered is refused with its file and the cause, however it runs away.
for_each:
  body:
    missing_source: "select * from {{ source('raw', 'itmes') }}"
    missing_ref: "select * from {{ ref('nowhere') }}"
    missing_var: "select {{ var('region') }}"
    missing_env_var: "select {{ env_var('NOT_SET_ANYWHERE') }}"
    unknown_macro: "select {{ no_such_macro() }}"
    syntax: "select {{ 1 + }}"
    recursion: "select {{ forever() }}"
    endless_work: "{% for a in range(9999) %}{% for b in range(9999) %}{% for c in range(9999) %}{% endfor %}{% endfor %}{% endfor %}"
    refs_itself: "select * from {{ ref('broken') }}"
engines: [duckdb]
files:
  models/sources.yml: "sources: [{name: raw, tables: [{name: items}]}]"
  macros/forever.sql: "{% macro forever() %}{{ forever() }}{% endmacro %}"
  snapshots/broken.sql: |
    {% snapshot broken %}
    {{ config(unique_key='id', strategy='check', check_cols='all') }}
    $body
    {% endsnapshot %}
steps:
  - exit: 2
    stderr:
      missing_source: ["snapshots/broken.sql:3", itmes, items]
      missing_ref: ["snapshots/broken.sql:3", nowhere]
      missing_var: ["snapshots/broken.sql:3", region]
      missing_env_var: ["snapshots/broken.sql:3", NOT_SET_ANYWHERE]
      unknown_macro: ["snapshots/broken.sql:3", no_such_macro]
      syntax: ["snapshots/broken.sql:3"]
      recursion: [macros/forever.sql, limit]
      endless_work: [snapshots/broken.sql]
      refs_itself: [broken, cycle]
