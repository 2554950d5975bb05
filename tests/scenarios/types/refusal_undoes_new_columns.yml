about: A refused run leaves no widened or added column behind.
columns: id integer, value integer
config: {unique_key: id, strategy: check, check_cols: all}
steps:
  - now: 2026-06-01
    source: (1, 7)
  - now: 2026-06-02
    columns: id integer, value bigint, note text
    source: (1, 8, 'x'), (1, 9, 'y')
    exit: 1
    stderr: [on_duplicate]
    types: {value: integer}
