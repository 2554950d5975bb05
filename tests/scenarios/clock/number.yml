about: A number is refused as updated_at, and works once it is converted.
columns: id integer, value text, updated_at bigint
config: {unique_key: id, strategy: timestamp, updated_at: updated_at}
steps:
  - now: 2026-06-01
    source: (1, 'A', 1767225600)
    exit: 1
    stderr: [items_snapshot, updated_at, timestamp]
  - now: 2026-06-01
    config: {updated_at: to_timestamp(updated_at)}
    rows: |
      1 | A | 2026-01-01 | null
