about: The current rows that dbt piles up for a key with a NULL part are found and repaired.
config: {unique_key: [id, value], strategy: timestamp, updated_at: updated_at, dbt_valid_to_current: "cast('2100-01-01' as timestamp)"}
steps:
  - inherited: (4711, null, '2026-01-01', '2100-01-01'), (4711, null, '2026-02-01', null), (4711, 'x', '2026-01-01', '2100-01-01')
    run: verify
    exit: 1
    stdout: ["4711"]
  - run: repair items_snapshot
    rows: |
      4711 | null | 2026-01-01 | 2026-02-01
      4711 | null | 2026-02-01 | null
      4711 | x    | 2026-01-01 | 2100-01-01
  - run: rollback items_snapshot --to 1
    damaged: true
    rows: |
      4711 | null | 2026-01-01 | 2100-01-01
      4711 | null | 2026-02-01 | null
      4711 | x    | 2026-01-01 | 2100-01-01
