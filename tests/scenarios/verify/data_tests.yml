about: Each generic test passes on good rows and fails on bad ones, naming the offender.
for_each:
  test:
    not_null: "columns: [{name: value, data_tests: [not_null]}]"
    unique: "columns: [{name: value, tests: [unique]}]"
    accepted_values: "columns: [{name: value, data_tests: [{accepted_values: {arguments: {values: [A, B]}}}]}]"
    relationships: "columns: [{name: value, data_tests: [{relationships: {to: ref('codes'), field: code}}]}]"
    combination: "data_tests: [{dbt_utils.unique_combination_of_columns: {combination_of_columns: [value, site]}}]"
columns: id integer, value text, site text
files:
  models/codes.sql: select 'A' as code union all select 'B'
  models/sources.yml: "sources: [{name: raw, tables: [{name: items}]}]"
  snapshots/items.yml: |
    snapshots:
      - name: items_snapshot
        relation: source('raw', 'items')
        config: {unique_key: id, strategy: check, check_cols: all}
        $test
steps:
  - now: 2026-06-01
    source: (1, 'A', 'x'), (2, 'B', 'x')
    sql: create schema analytics; create table analytics.codes as select 'A' as code union all select 'B'
  - run: verify
    findings: ""
  - now: 2026-06-02
    source:
      not_null: (4711, null, 'x')
      unique, combination: (4711, 'A', 'x')
      accepted_values, relationships: (4711, 'Z', 'x')
  - run: verify
    exit: 1
    findings:
      unique, combination: fail | 2
      not_null, accepted_values, relationships: fail | 1
    stdout: ["4711"]
  - run: verify items_snapshot --at 1
    findings: ""
