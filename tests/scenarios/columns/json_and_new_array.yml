about: A json column can be checked, and an array column can be added.
not_on_trino: Iceberg has no JSON.
columns: id integer, value json
config: {unique_key: id, strategy: check, check_cols: all}
steps:
  - now: 2026-06-01
    source: (1, '[1]'), (2, '[2]')
  - now: 2026-06-02
    source: (1, '[1]'), (2, '[3]')
  - now: 2026-06-03
    columns: id integer, value json, sizes integer[]
    source: (1, '[1]', array[4, 5]), (2, '[3]', null)
  - now: 2026-06-04
    unchanged: true
    show: id, value, sizes[2], dbt_valid_from, dbt_valid_to
    rows: |
      1 | [1] | null | 2026-06-01 | 2026-06-03
      1 | [1] | 5    | 2026-06-03 | null
      2 | [2] | null | 2026-06-01 | 2026-06-02
      2 | [3] | null | 2026-06-02 | 2026-06-03
      2 | [3] | null | 2026-06-03 | null
  - run: tag create items_snapshot kept --at 2
  - run: verify
  - run: diff items_snapshot 1 2
    output: |
      id | _change
      2 | update_before
      2 | update_after
