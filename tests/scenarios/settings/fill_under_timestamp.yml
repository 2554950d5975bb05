about: "`fill` writes a new column into current rows under `timestamp` too, and not into closed ones."
config: {unique_key: id, strategy: timestamp, updated_at: updated_at, meta: {dimsnap: {on_new_column: fill}}}
show: id, value, note, dbt_valid_to
steps:
  - now: 2026-06-01
    source: (1, 'A', '2026-01-01')
  - now: 2026-06-02
    source: (1, 'B', '2026-02-01')
  - now: 2026-06-03
    columns: id integer, value text, updated_at timestamp, note text
    source: (1, 'B', '2026-02-01', 'x')
    rows: |
      1 | A | null | 2026-02-01
      1 | B | x    | null
