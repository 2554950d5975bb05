about: prune never takes a row that ends at the sentinel, however late the cut-off.
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all, dbt_valid_to_current: "cast('2100-01-01' as timestamp)"}
steps:
  - {now: 2026-06-01, source: "(1, 'A')"}
  - {now: 2026-06-02, source: "(1, 'B')"}
  - run: prune items_snapshot --closed-before 2200-01-01 --yes
    rows: 1 | B | 2026-06-02 | 2100-01-01
