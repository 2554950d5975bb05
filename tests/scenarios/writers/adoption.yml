about: A table that dbt made becomes version 1, and the run goes on from it.
config: {unique_key: id, strategy: timestamp, updated_at: updated_at}
steps:
  - inherited: (1, 'A', '2026-01-01', '2026-02-01'), (1, 'B', '2026-02-01', null)
    run: query items_snapshot --as-of 2026-01-15
    unchanged: true
    output: |
      value
      A
  - now: 2026-06-01
    source: (1, 'C', '2026-03-01')
    log: [adopt, snapshot]
    rows: |
      1 | A | 2026-01-01 | 2026-02-01
      1 | B | 2026-02-01 | 2026-03-01
      1 | C | 2026-03-01 | null
  - run: rollback items_snapshot --to 1
    rows: |
      1 | A | 2026-01-01 | 2026-02-01
      1 | B | 2026-02-01 | null
