about: A NULL part of a key matches NULL through changes, deletion and return.
for_each:
  strategy:
    timestamp: "strategy: timestamp, updated_at: updated_at"
    check: "strategy: check, check_cols: [value], updated_at: updated_at"
  mode: [invalidate, new_record]
columns: id integer, site text, value text, updated_at timestamp
config: {unique_key: [id, site], $strategy, hard_deletes: $mode}
show: id, site, value, dbt_valid_from, dbt_valid_to
steps:
  - now: 2026-06-01
    source: (1, null, 'A', '2026-01-01'), (1, '', 'E', '2026-01-01'), (null, 'x', 'N', '2026-01-01')
  - now: 2026-06-02
    unchanged: true
  - now: 2026-06-03
    source: (1, null, 'B', '2026-02-01'), (1, '', 'E', '2026-01-01')
  - now: 2026-06-05
    source: (1, null, 'B', '2026-02-01'), (1, '', 'E', '2026-01-01'), (null, 'x', 'N', '2026-06-04')
    rows:
      invalidate: |
        1    | null | A | 2026-01-01 | 2026-02-01
        1    | null | B | 2026-02-01 | null
        1    | ''   | E | 2026-01-01 | null
        null | x    | N | 2026-01-01 | 2026-06-03
        null | x    | N | 2026-06-04 | null
      new_record: |
        1    | null | A | 2026-01-01 | 2026-02-01
        1    | null | B | 2026-02-01 | null
        1    | ''   | E | 2026-01-01 | null
        null | x    | N | 2026-01-01 | 2026-06-03
        null | x    | N | 2026-06-03 | 2026-06-04
        null | x    | N | 2026-06-04 | null
  - now: 2026-06-06
    source: (1, null, 'C', '2026-03-01'), (1, null, 'D', '2026-03-02')
    exit: 1
    stderr: [on_duplicate]
