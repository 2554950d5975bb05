about: Rows that end at an earlier dbt_valid_to_current are still current.
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all, hard_deletes: invalidate, dbt_valid_to_current: "cast('2100-01-01' as timestamp)"}
steps:
  - now: 2026-06-01
    source: (1, 'A'), (2, 'A'), (3, 'A')
  - now: 2026-06-02
    config: {dbt_valid_to_current: "cast('9999-12-31' as timestamp)"}
    source: (1, 'B'), (2, 'A')
    rows: |
      1 | A | 2026-06-01 | 2026-06-02
      1 | B | 2026-06-02 | 9999-12-31
      2 | A | 2026-06-01 | 2100-01-01
      3 | A | 2026-06-01 | 2026-06-02
  - run: rollback items_snapshot --to 1
    rows: |
      1 | A | 2026-06-01 | 2100-01-01
      2 | A | 2026-06-01 | 2100-01-01
      3 | A | 2026-06-01 | 2100-01-01
