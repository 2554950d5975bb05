about: A sound table passes, one that only dbt wrote included, and verifying writes nothing.
config: {unique_key: id, strategy: timestamp, updated_at: updated_at}
steps:
  - inherited: (1, 'A', '2026-01-01', '2026-02-01'), (1, 'B', '2026-03-01', null), (2, 'A', '2026-01-01', '2026-02-01')
    run: verify
    unchanged: true
  - now: 2026-06-01
    source: (1, 'C', '2026-04-01')
  - run: verify items_snapshot
    unchanged: true
    findings: ""
