about: An id that repeats within a key fails, blocks a run that must write that key, and repair makes a new one.
config: {unique_key: id, strategy: timestamp, updated_at: updated_at}
steps:
  - inherited: (4711, 'A', '2026-01-01', '2026-02-01'), (4711, 'B', '2026-02-01', null)
    sql: update analytics.items_snapshot set dbt_scd_id = 'same'
    run: verify
    exit: 1
    stdout: ["4711"]
  - now: 2026-06-01
    source: (4711, 'C', '2026-05-01')
    exit: 1
    stderr: ["4711", a repeated id]
  - run: repair items_snapshot
    rows: |
      4711 | A | 2026-01-01 | 2026-02-01
      4711 | B | 2026-02-01 | null
