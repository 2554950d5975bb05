about: lookback misses rows older than the mark until `--full-scan`; a future time does not move the mark.
config: {unique_key: id, strategy: timestamp, updated_at: updated_at, meta: {dimsnap: {lookback: 3d}}}
steps:
  - now: 2026-06-01
    source: (1, 'A', '2026-05-20'), (2, 'A', '2026-01-01'), (9, 'A', '2099-01-01')
  - now: 2026-06-02
    source: (1, 'A', '2026-05-20'), (2, 'B', '2026-02-01'), (3, 'A', '2026-05-18'), (4, 'A', '2026-05-10')
    rows: |
      1 | A | 2026-05-20 | null
      2 | A | 2026-01-01 | null
      3 | A | 2026-05-18 | null
      9 | A | 2099-01-01 | null
  - run: snapshot --full-scan
    now: 2026-06-03
    rows: |
      1 | A | 2026-05-20 | null
      2 | A | 2026-01-01 | 2026-02-01
      2 | B | 2026-02-01 | null
      3 | A | 2026-05-18 | null
      4 | A | 2026-05-10 | null
      9 | A | 2099-01-01 | null
