about: A model is found under the config that a macro gives it, even after a tag that cannot be rendered.
engines: [duckdb]
config: {unique_key: id, strategy: check, check_cols: all}
query: select * from {{ ref('parts') }}
files:
  models/parts.sql: "{{ absent_package.header() }} {{ in_marts() }} select 1 as id"
  macros/in_marts.sql: "{% macro in_marts() %}{{ config(schema='marts') }}{% endmacro %}"
steps:
  - {run: compile, stdout: [analytics_marts]}
