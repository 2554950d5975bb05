about: Rollback never drops or narrows a column; a later one becomes NULL and is new when next seen.
not_on_trino: Iceberg has no such change of type.
columns: id integer, value integer
config: {unique_key: id, strategy: check, check_cols: all, meta: {dimsnap: {on_new_column: fill}}}
show: id, value, note, dbt_valid_from, dbt_valid_to
steps:
  - {now: 2026-06-01, source: "(1, 7)"}
  - now: 2026-06-02
    columns: id integer, value numeric(12,2), note text
    source: (1, 7, 'x'), (2, 1.5, 'y')
  - run: query items_snapshot --at 1
    output: |
      id | value
      1 | 7
    never: [note]
  - run: rollback items_snapshot --to 1
    types: {value: "numeric(12,2)", note: text}
    rows: |
      1 | 7.00 | null | 2026-06-01 | null
  - now: 2026-06-03
    rows: |
      1 | 7.00 | x | 2026-06-01 | null
      2 | 1.50 | y | 2026-06-03 | null
