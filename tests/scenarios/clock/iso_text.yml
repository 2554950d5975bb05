about: ISO 8601 text is cast, so that its spellings compare as times.
columns: id integer, value text, updated_at text
config: {unique_key: id, strategy: timestamp, updated_at: updated_at, hard_deletes: invalidate}
steps:
  - now: 2026-06-01
    source: (1, 'A', '2026-01-01T08:00:00'), (2, 'A', '2026-01-01')
    types: {updated_at: text, dbt_updated_at: timestamp, dbt_valid_from: timestamp}
  - now: 2026-06-02
    source: (1, 'B', '2026-01-01 09:00:00')
    rows: |
      1 | A | 2026-01-01 08:00:00 | 2026-01-01 09:00:00
      1 | B | 2026-01-01 09:00:00 | null
      2 | A | 2026-01-01          | 2026-06-02
  - now: 2026-06-03
    source: (1, 'C', '02/03/2026')
    exit: 1
    stderr: [02/03/2026, updated_at]
