about: ISO 8601 text with offsets compares by the instant.
columns: id integer, value text, updated_at text
config: {unique_key: id, strategy: timestamp, updated_at: updated_at}
steps:
  - now: 2026-06-01
    source: (1, 'A', '2026-01-01T12:00:00+05:00')
  - now: 2026-06-02
    source: (1, 'B', '2026-01-01T09:00:00Z')
    rows: |
      1 | A | 2026-01-01 07:00:00 | 2026-01-01 09:00:00
      1 | B | 2026-01-01 09:00:00 | null
