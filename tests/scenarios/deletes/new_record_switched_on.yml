about: new_record can be switched on later; NULL in its column reads as 'False'.
for_each:
  strategy:
    timestamp: "strategy: timestamp, updated_at: updated_at"
    check: "strategy: check, check_cols: [value], updated_at: updated_at"
config: {unique_key: id, $strategy}
steps:
  - now: 2026-06-01
    source: (1, 'A', '2026-01-01'), (2, 'A', '2026-01-01'), (3, 'A', '2026-01-01')
  - now: 2026-06-02
    config: {hard_deletes: new_record}
    source: (1, 'B', '2026-02-01'), (3, 'A', '2026-01-01')
    show: id, value, dbt_valid_from, dbt_valid_to, coalesce(dbt_is_deleted, 'False')
    rows: |
      1 | A | 2026-01-01 | 2026-02-01 | False
      1 | B | 2026-02-01 | null       | False
      2 | A | 2026-01-01 | 2026-06-02 | False
      2 | A | 2026-06-02 | null       | True
      3 | A | 2026-01-01 | null       | False
  - now: 2026-06-03
    unchanged: true
  - run: query items_snapshot
    output: |
      id | value
      1 | B
      3 | A
