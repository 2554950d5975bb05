about: Text with offsets is ordered by its instants, not as text and not as wall times.
columns: id integer, value text, updated_at text
config: {unique_key: id, strategy: timestamp, updated_at: updated_at, meta: {dimsnap: {timezone: Europe/Berlin, on_duplicate: latest}}}
steps:
  - now: 2026-06-01
    source: (1, 'X', '2024-10-27 02:00:00 +02:00'), (1, 'A', '2024-10-27T00:30:00Z')
  - now: 2026-06-02
    source: (1, 'B', '2024-10-27T01:10:00Z')
    rows: |
      1 | A | 2024-10-27 02:30:00 | 2026-06-02
      1 | B | 2026-06-02          | null
