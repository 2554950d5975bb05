about: An id that repeats within a key fails, and repair makes a new one.
config: {unique_key: id, strategy: timestamp, updated_at: updated_at}
steps:
  - inherited: (4711, 'A', '2026-01-01', '2026-02-01'), (4711, 'B', '2026-02-01', null)
    sql: update analytics.items_snapshot set dbt_scd_id = 'same'
    run: verify
    exit: 1
    stdout: ["4711"]
  - run: repair items_snapshot
    rows: |
      4711 | A | 2026-01-01 | 2026-02-01
      4711 | B | 2026-02-01 | null
