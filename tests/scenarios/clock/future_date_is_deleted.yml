about: A DATE that correction would push past tomorrow is refused, with the cast to write.
for_each:
  mode: [invalidate, new_record]
columns: id integer, value text, updated_at date
config: {unique_key: id, strategy: timestamp, updated_at: updated_at, hard_deletes: $mode}
steps:
  - now: 2026-06-01
    source: (4711, 'A', '2099-01-01'), (2, 'A', '2026-01-01')
  - now: 2026-06-02
    source: (2, 'A', '2026-01-01')
    exit: 1
    stderr: [items_snapshot, "4711", cast, timestamp]
