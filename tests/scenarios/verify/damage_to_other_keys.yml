about: Damage to keys that a run need not write does not stop it.
config: {unique_key: id, strategy: timestamp, updated_at: updated_at}
steps:
  - inherited: (1, 'A', '2026-01-01', null), (1, 'A', '2026-01-01', null), (2, 'A', '2026-01-01', null)
    source: (1, 'A', '2026-01-01'), (2, 'B', '2026-02-01')
    now: 2026-06-01
    damaged: true
    rows: |
      1 | A | 2026-01-01 | null
      1 | A | 2026-01-01 | null
      2 | A | 2026-01-01 | 2026-02-01
      2 | B | 2026-02-01 | null
