about: A tie between different rows is refused, until order_by settles it.
config: {unique_key: id, strategy: timestamp, updated_at: updated_at, meta: {dimsnap: {on_duplicate: latest}}}
steps:
  - now: 2026-06-01
    source: (4711, 'A', '2026-01-01')
  - now: 2026-06-02
    source: (4711, 'B', '2026-02-01'), (4711, 'C', '2026-02-01')
    exit: 1
    stderr: ["4711", order_by]
  - now: 2026-06-02
    config: {meta: {dimsnap: {on_duplicate: latest, order_by: [updated_at, value]}}}
    rows: |
      4711 | A | 2026-01-01 | 2026-02-01
      4711 | C | 2026-02-01 | null
