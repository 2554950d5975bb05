about: A superseded row that differs from the current version makes no version.
columns: id integer, value text, revision integer
config: {unique_key: id, strategy: check, check_cols: [value], meta: {dimsnap: {on_duplicate: latest, order_by: revision}}}
steps:
  - now: 2026-06-01
    source: (1, 'A', 9), (1, 'B', 10)
  - now: 2026-06-02
    unchanged: true
    rows: |
      1 | B | 2026-06-01 | null
  - now: 2026-06-03
    source: (1, 'A', 9), (1, 'B', 10), (1, 'A', 11)
    rows: |
      1 | B | 2026-06-01 | 2026-06-03
      1 | A | 2026-06-03 | null
