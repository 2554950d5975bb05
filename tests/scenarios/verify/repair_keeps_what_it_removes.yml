about: Repair is one commit that can be rolled back exactly, and repairing twice changes nothing.
config: {unique_key: id, strategy: timestamp, updated_at: updated_at}
steps:
  - inherited: >-
      (1, 'A', '2026-01-01', null), (1, 'A', '2026-01-01', null), (1, 'A', '2026-01-01', null),
      (2, 'A', '2026-01-01', '2026-06-01'), (2, 'A', '2026-01-01', null),
      (3, 'A', '2099-01-01', '2026-06-01'),
      (4, 'A', null, null)
    sql: update analytics.items_snapshot set dbt_updated_at = timestamp '2026-03-01' where id = 4
    run: repair items_snapshot
    show: id, dbt_valid_from, dbt_valid_to
    rows: |
      1 | 2026-01-01 | null
      2 | 2026-01-01 | 2026-06-01
      2 | 2026-06-01 | null
      3 | 2099-01-01 | 2099-01-01 00:00:00.000001
      4 | 2026-03-01 | null
  - run: repair items_snapshot
    unchanged: true
  - run: rollback items_snapshot --to 1
    damaged: true
    show: id, dbt_valid_from, dbt_valid_to
    rows: |
      1 | 2026-01-01 | null
      1 | 2026-01-01 | null
      1 | 2026-01-01 | null
      2 | 2026-01-01 | 2026-06-01
      2 | 2026-01-01 | null
      3 | 2099-01-01 | 2026-06-01
      4 | null       | null
