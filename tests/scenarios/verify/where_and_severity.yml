about: "`where` limits a test's rows, and `severity: warn` does not fail."
columns: id integer, value text
files:
  models/sources.yml: "sources: [{name: raw, tables: [{name: items}]}]"
  snapshots/items.yml: |
    snapshots:
      - name: items_snapshot
        relation: source('raw', 'items')
        config: {unique_key: id, strategy: check, check_cols: all}
        columns:
          - name: id
            data_tests:
              - unique: {config: {where: dbt_valid_to is null}}
          - name: value
            data_tests:
              - not_null: {config: {severity: warn}}
steps:
  - {now: 2026-06-01, source: "(1, 'A'), (4711, null)"}
  - {now: 2026-06-02, source: "(1, 'B'), (4711, null)"}
  - run: verify
    findings: warn | 1
    stdout: ["4711"]
