about: "`on_duplicate: latest` keeps the row with the greatest updated_at; a NULL is not the greatest."
for_each:
  strategy:
    timestamp: "strategy: timestamp, updated_at: updated_at"
    check: "strategy: check, check_cols: [value], updated_at: updated_at"
config: {unique_key: id, $strategy, meta: {dimsnap: {on_duplicate: latest}}}
steps:
  - now: 2026-06-01
    source: (1, 'old', '2025-12-01'), (1, 'A', '2026-01-01'), (1, 'undated', null)
  - now: 2026-06-02
    source: (1, 'C', '2026-03-01'), (1, 'B', '2026-02-01'), (1, 'B2', '2026-02-01'), (1, 'C', '2026-03-01')
    rows: |
      1 | A | 2026-01-01 | 2026-03-01
      1 | C | 2026-03-01 | null
