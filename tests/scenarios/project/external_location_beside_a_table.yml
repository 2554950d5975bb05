about: As under dbt-postgres, a source that has a table is not read from its external_location.
engines: [postgres]
config: {unique_key: id, strategy: check, check_cols: all}
query: select * from {{ source('both', 'items') }}
files:
  sample.csv: "id,value\n1,sample\n"
  models/both.yml: "sources: [{name: both, schema: raw, tables: [{name: items, meta: {external_location: sample.csv}}]}]"
steps:
  - now: 2026-06-01
    source: (1, 'real', null)
    rows: |
      1 | real | 2026-06-01 | null
