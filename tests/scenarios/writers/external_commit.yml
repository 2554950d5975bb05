about: Another writer's turn is recorded with a warning, and nothing reads or rolls back across it.
not_on_trino: Versions behind an external commit stay readable.
config: {unique_key: id, strategy: timestamp, updated_at: updated_at}
steps:
  - now: 2026-06-01
    source: (1, 'A', '2026-01-01')
  - run: tag create items_snapshot audited
  - now: 2026-06-01 12:00:00
    source: (1, 'A', '2026-01-01'), (2, 'N', '2026-01-01')
  - run: tag create items_snapshot copied --copy
  - sql: update analytics.items_snapshot set dbt_valid_to = '2026-02-01' where id = 1
    run: query items_snapshot --at 1
    exit: 1
    stderr: [writer]
  - now: 2026-06-02
    source: (1, 'B', '2026-03-01')
    stderr: ["warning:", audited]
    log: [create, snapshot, external, snapshot]
    rows: |
      1 | A | 2026-01-01 | 2026-02-01
      1 | B | 2026-03-01 | null
      2 | N | 2026-01-01 | null
  - run: query items_snapshot --at audited
    exit: 1
    stderr: [writer]
  - run: rollback items_snapshot --to 1
    exit: 1
    stderr: [writer]
  - run: changes items_snapshot --from 1
    exit: 1
    stderr: [writer]
  - run: query items_snapshot --all --at copied
    output: |
      value | dbt_valid_to
      A | null
      N | null
  - run: query items_snapshot --all --at 3
    output: |
      value | dbt_valid_to
      A | 2026-02-01
      N | null
