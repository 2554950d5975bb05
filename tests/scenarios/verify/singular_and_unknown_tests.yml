about: A singular test that refs the snapshot runs, and a test that cannot run is skipped by name.
columns: id integer, value text
files:
  models/sources.yml: "sources: [{name: raw, tables: [{name: items}]}]"
  tests/no_bad_values.sql: select id from {{ ref('items_snapshot') }} where value = 'bad'
  tests/about_something_else.sql: select 1 as always_fails
  snapshots/items.yml: |
    snapshots:
      - name: items_snapshot
        relation: source('raw', 'items')
        config: {unique_key: id, strategy: check, check_cols: all}
        data_tests: [some_package.exotic_check]
steps:
  - {now: 2026-06-01, source: "(1, 'A')"}
  - run: verify
    stdout: [exotic_check, skipped, no_bad_values]
    never: [about_something_else]
  - {now: 2026-06-02, source: "(1, 'bad')"}
  - run: verify
    exit: 1
    stdout: [no_bad_values]
  - run: verify items_snapshot --at 1
