about: updated_at may be an expression of several columns.
columns: id integer, value text, created timestamp, edited timestamp
config: {unique_key: id, strategy: timestamp, updated_at: "coalesce(edited, created)"}
steps:
  - now: 2026-06-01
    source: (1, 'A', '2026-01-01', null), (2, 'A', '2026-01-01', null)
  - now: 2026-06-02
    source: (1, 'B', '2026-01-01', '2026-02-01'), (2, 'A', '2026-01-01', null)
    rows: |
      1 | A | 2026-01-01 | 2026-02-01
      1 | B | 2026-02-01 | null
      2 | A | 2026-01-01 | null
