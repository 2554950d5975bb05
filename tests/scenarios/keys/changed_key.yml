about: unique_key may change while the current rows are unique under the new one.
columns: id integer, code text, value text
config: {unique_key: id, strategy: check, check_cols: all}
show: id, code, value, dbt_valid_from, dbt_valid_to
steps:
  - now: 2026-06-01
    source: (1, 'p', 'A'), (2, 'q', 'A')
  - now: 2026-06-02
    config: {unique_key: code}
    source: (7, 'p', 'A'), (2, 'q', 'A')
    rows: |
      1 | p | A | 2026-06-01 | 2026-06-02
      7 | p | A | 2026-06-02 | null
      2 | q | A | 2026-06-01 | null
  - run: query items_snapshot --all --at 1
    output: |
      id | code | dbt_valid_to
      1 | p | null
      2 | q | null
