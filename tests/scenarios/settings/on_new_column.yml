about: A new checked column versions all rows, those with a value, or none; rollback undoes each.
for_each:
  policy: [version_all, version_non_null, fill]
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all, meta: {dimsnap: {on_new_column: $policy}}}
show: id, value, note, dbt_valid_from, dbt_valid_to
steps:
  - now: 2026-06-01
    source: (1, 'A'), (2, 'A'), (3, 'A')
  - now: 2026-06-02
    columns: id integer, value text, note text
    source: (1, 'A', 'x'), (2, 'A', null), (3, 'B', 'y')
  - now: 2026-06-03
    unchanged: true
    rows:
      version_all: |
        1 | A | null | 2026-06-01 | 2026-06-02
        1 | A | x    | 2026-06-02 | null
        2 | A | null | 2026-06-01 | 2026-06-02
        2 | A | null | 2026-06-02 | null
        3 | A | null | 2026-06-01 | 2026-06-02
        3 | B | y    | 2026-06-02 | null
      version_non_null: |
        1 | A | null | 2026-06-01 | 2026-06-02
        1 | A | x    | 2026-06-02 | null
        2 | A | null | 2026-06-01 | null
        3 | A | null | 2026-06-01 | 2026-06-02
        3 | B | y    | 2026-06-02 | null
      fill: |
        1 | A | x    | 2026-06-01 | null
        2 | A | null | 2026-06-01 | null
        3 | A | null | 2026-06-01 | 2026-06-02
        3 | B | y    | 2026-06-02 | null
  - run: rollback items_snapshot --to 1
    rows: |
      1 | A | null | 2026-06-01 | null
      2 | A | null | 2026-06-01 | null
      3 | A | null | 2026-06-01 | null
