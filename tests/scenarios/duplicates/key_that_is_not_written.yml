about: Duplicates of a key that needs no new version do not stop the run.
config: {unique_key: id, strategy: check, check_cols: [value]}
steps:
  - now: 2026-06-01
    source: (1, 'A', '2026-01-01'), (2, 'A', '2026-01-01')
  - now: 2026-06-02
    source: (1, 'A', '2026-01-01'), (1, 'A', '2026-02-01'), (2, 'B', '2026-01-01')
    output: |
      inserted | updated | unchanged
      0 | 1 | 1
    rows: |
      1 | A | 2026-06-01 | null
      2 | A | 2026-06-01 | 2026-06-02
      2 | B | 2026-06-02 | null
