about: Duplicates are resolved before deleted_when is asked.
config: {unique_key: id, strategy: timestamp, updated_at: updated_at, meta: {dimsnap: {deleted_when: "value = 'gone'", on_duplicate: latest}}}
steps:
  - now: 2026-06-01
    source: (1, 'A', '2026-01-01'), (2, 'A', '2026-01-01')
  - now: 2026-06-02
    source: (1, 'B', '2026-02-01'), (1, 'gone', '2026-03-01'), (2, 'gone', '2026-02-01'), (2, 'B', '2026-03-01')
    rows: |
      1 | A | 2026-01-01 | 2026-03-01
      2 | A | 2026-01-01 | 2026-03-01
      2 | B | 2026-03-01 | null
