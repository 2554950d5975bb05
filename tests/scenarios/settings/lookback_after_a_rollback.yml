about: A rollback takes the lookback mark back with it.
config: {unique_key: id, strategy: timestamp, updated_at: updated_at, meta: {dimsnap: {lookback: 1d}}}
steps:
  - {now: 2026-06-01, source: "(1, 'A', '2026-01-01')"}
  - {now: 2026-06-02, source: "(1, 'B', '2026-02-01'), (2, 'A', '2026-05-01')"}
  - {run: rollback items_snapshot --to 1}
  - now: 2026-06-03
    rows: |
      1 | A | 2026-01-01 | 2026-02-01
      1 | B | 2026-02-01 | null
      2 | A | 2026-05-01 | null
