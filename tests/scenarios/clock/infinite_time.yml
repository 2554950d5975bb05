about: An infinite updated_at is refused, on the first run too.
not_on_trino: It has no infinite times.
for_each:
  time: [timestamp, timestamptz, date]
columns: id integer, value text, updated_at $time
config: {unique_key: id, strategy: timestamp, updated_at: updated_at}
steps:
  - now: 2026-06-01
    source: (4711, 'A', '-infinity')
    exit: 1
    stderr: [infinit, "4711"]
  - now: 2026-06-01
    source: (4711, 'A', '2026-01-01')
  - now: 2026-06-02
    source: (4711, 'B', 'infinity')
    exit: 1
    stderr: [infinit, "4711"]
