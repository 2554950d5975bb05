about: When updated_at gains a zone, old rows keep their instants and the old version stays readable.
not_on_trino: Iceberg has no such change of type.
config: {unique_key: id, strategy: timestamp, updated_at: updated_at}
steps:
  - {now: 2026-06-01, source: "(1, 'A', '2026-01-01 10:00'), (2, 'A', '2026-01-01 10:00')"}
  - {run: tag create items_snapshot first}
  - now: 2026-06-02
    columns: id integer, value text, updated_at timestamptz
    source: (1, 'B', '2026-01-01 14:00:00+03'), (2, 'A', '2026-01-01 13:00:00+03')
    rows: |
      1 | A | 2026-01-01 10:00:00 | 2026-01-01 11:00:00
      1 | B | 2026-01-01 11:00:00 | null
      2 | A | 2026-01-01 10:00:00 | null
  - {run: verify, env: {TZ: Asia/Tokyo, PGTZ: Asia/Tokyo}}
