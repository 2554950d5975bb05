about: A sound row is not cut for a current row that then moves.
config: {unique_key: id, strategy: timestamp, updated_at: updated_at}
steps:
  - inherited: (1, 'A', '2026-01-01', '2026-03-01'), (1, 'M', '2026-03-01', '2026-02-01'), (1, 'B', '2026-02-01', null)
    run: repair items_snapshot
    rows: |
      1 | A | 2026-01-01                 | 2026-03-01
      1 | M | 2026-03-01                 | 2026-03-01 00:00:00.000001
      1 | B | 2026-03-01 00:00:00.000001 | null
