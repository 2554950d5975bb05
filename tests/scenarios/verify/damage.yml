about: Each kind of damage fails with its key, blocks a run that must write that key, and is repaired.
for_each:
  damage:
    two_current: (4711, 'A', '2026-01-01', null), (4711, 'B', '2026-02-01', null)
    identical: (4711, 'B', '2026-02-01', null), (4711, 'B', '2026-02-01', null)
    overlap: (4711, 'A', '2026-01-01', '2026-03-01'), (4711, 'B', '2026-02-01', null)
    backward: (4711, 'A', '2026-01-01', '2025-01-01'), (4711, 'B', '2026-02-01', null)
    empty: (4711, 'A', '2026-01-01', '2026-01-01'), (4711, 'B', '2026-02-01', null)
    no_start: (4711, 'A', null, null), (4711, 'B', '2026-02-01', null)
config: {unique_key: id, strategy: timestamp, updated_at: updated_at}
steps:
  - inherited: $damage, (2, 'A', '2026-01-01', '2026-01-15')
    run: verify
    exit: 1
    stdout: ["4711"]
  - now: 2026-06-01
    source: (4711, 'C', '2026-05-01')
    exit: 1
    stderr: ["4711", repair]
  - run: repair items_snapshot --dry-run
    unchanged: true
    stdout: ["4711"]
  - run: repair items_snapshot
    log: [adopt, repair]
    rows:
      identical, no_start: |
        2    | A | 2026-01-01 | 2026-01-15
        4711 | B | 2026-02-01 | null
      two_current, overlap, backward, empty: |
        2    | A | 2026-01-01 | 2026-01-15
        4711 | A | 2026-01-01 | 2026-02-01
        4711 | B | 2026-02-01 | null
  - run: verify
  - run: verify items_snapshot --at 1
    exit: 1
    stdout: ["4711"]
  - now: 2026-06-01
    output: |
      updated
      1
