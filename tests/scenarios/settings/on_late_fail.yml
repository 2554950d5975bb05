about: "`on_late: fail` refuses a late row, but a returning key is never late."
for_each:
  mode: [invalidate, new_record]
config: {unique_key: id, strategy: timestamp, updated_at: updated_at, hard_deletes: $mode, meta: {dimsnap: {on_late: fail}}}
steps:
  - now: 2026-06-01
    source: (4711, 'A', '2026-02-01'), (2, 'A', '2026-02-01')
  - now: 2026-06-02
    source: (4711, 'B', '2026-01-01'), (2, 'B', '2026-03-01')
    exit: 1
    stderr: [items_snapshot, "4711", on_late]
  - now: 2026-06-02
    source: (2, 'A', '2026-01-01')
  - now: 2026-06-03
    source: (4711, 'B', '2026-01-01'), (2, 'A', '2026-02-01')
    select: select id, value, dbt_valid_from from analytics.items_snapshot where dbt_valid_to is null
    rows: |
      2    | A | 2026-02-01
      4711 | B | 2026-06-03
