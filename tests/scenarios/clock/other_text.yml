about: Text that is not ISO 8601 is refused, though an engine might read it.
for_each:
  text: {american: 12/31/2023, word: today, impossible: "2026-02-30"}
columns: id integer, value text, updated_at text
config: {unique_key: id, strategy: timestamp, updated_at: updated_at}
steps:
  - now: 2026-06-01
    source: (1, 'A', '$text')
    exit: 1
    stderr: [items_snapshot, "$text"]
