about: A late row is ignored with a warning; an earlier time alone, or an equal time, is not late.
config: {unique_key: id, strategy: timestamp, updated_at: updated_at}
steps:
  - now: 2026-06-01
    source: (1, 'A', '2026-02-01'), (2, 'A', '2026-02-01')
  - now: 2026-06-02
    source: (1, 'A', '2026-01-01'), (2, 'B', '2026-02-01')
    never: ["warning:"]
    unchanged: true
  - now: 2026-06-03
    source: (1, 'B', '2026-01-01'), (2, 'B', null)
    stderr: ["warning:", on_late]
    unchanged: true
