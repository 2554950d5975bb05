about: A branch that was published builds on the table as it then is.
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all}
steps:
  - {now: 2026-06-01, source: "(1, 'A')"}
  - {now: 2026-06-02, source: "(1, 'B')", args: [--branch, trial]}
  - run: publish items_snapshot trial
  - {now: 2026-06-03, source: "(1, 'C')"}
  - {now: 2026-06-04, source: "(1, 'D')", args: [--branch, trial]}
  - run: publish items_snapshot trial
    show: value, dbt_valid_to
    rows: |
      A | 2026-06-02
      B | 2026-06-03
      C | 2026-06-04
      D | null
