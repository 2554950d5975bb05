about: Under `timestamp`, versions take updated_at and deletions the date of the dump.
config: {unique_key: id, strategy: timestamp, updated_at: updated_at, hard_deletes: invalidate}
files:
  items_2026-02-01.csv: "id,value,updated_at\n1,A,2026-01-10 08:00:00\n2,A,2026-01-20 08:00:00\n"
  items_2026-03-01.csv: "id,value,updated_at\n1,B,2026-02-10 08:00:00\n"
steps:
  - run: backfill items_snapshot items_2026-02-01.csv items_2026-03-01.csv
    rows: |
      1 | A | 2026-01-10 08:00:00 | 2026-02-10 08:00:00
      1 | B | 2026-02-10 08:00:00 | null
      2 | A | 2026-01-20 08:00:00 | 2026-03-01
