about: A decimal with more digits than a double holds is not widened to one.
columns: id integer, amount numeric(20,2)
config: {unique_key: id, strategy: check, check_cols: all}
steps:
  - {now: 2026-06-01, source: "(1, 123456789012345678.91)"}
  - now: 2026-06-02
    columns: id integer, amount double precision
    source: (1, 1.5)
    exit: 1
    stderr: [amount]
