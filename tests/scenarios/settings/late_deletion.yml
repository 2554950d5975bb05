about: A deletion older than the current row is late.
config: {unique_key: id, strategy: timestamp, updated_at: updated_at, meta: {dimsnap: {deleted_when: "value = 'gone'"}}}
steps:
  - {now: 2026-06-01, source: "(1, 'A', '2026-03-01')"}
  - {now: 2026-06-02, source: "(1, 'gone', '2026-01-01')", stderr: [late], unchanged: true}
