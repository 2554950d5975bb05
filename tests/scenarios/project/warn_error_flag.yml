about: "`warn_error` in dbt_project.yml keeps a run, a backfill and a publish from writing."
columns: id integer, value text
files:
  dbt_project.yml: "{name: shop, profile: shop, flags: {warn_error: true}}"
  models/sources.yml: "sources: [{name: raw, tables: [{name: items}]}]"
  snapshots/items.yml: |
    snapshots:
      - name: items_snapshot
        relation: source('raw', 'items')
        config: {unique_key: id, strategy: check, check_cols: all}
        columns:
          - name: value
            data_tests:
              - not_null: {config: {severity: warn}}
  items-2026-06-02.csv: "id,value\n1,B\n1,B\n"
steps:
  - {now: 2026-06-01, source: "(1, 'A')"}
  - {now: 2026-06-02, source: "(1, 'B'), (1, 'B')", exit: 1, stderr: [identical duplicate rows]}
  - {run: backfill items_snapshot items-2026-06-02.csv, exit: 1, stderr: [identical duplicate rows]}
  - {now: 2026-06-03, source: "(1, null)", args: [--branch, trial]}
  - {run: publish items_snapshot trial, exit: 1, stderr: [was not published]}
