about: Once new_record is off again, markers still mean "deleted".
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all, hard_deletes: new_record}
steps:
  - now: 2026-06-01
    source: (1, 'A'), (2, 'A'), (3, 'A')
  - now: 2026-06-02
    source: (3, 'A')
  - now: 2026-06-03
    config: {hard_deletes: ignore}
    source: (1, 'A'), (3, 'A')
    show: id, dbt_valid_from, dbt_valid_to, dbt_is_deleted
    rows: |
      1 | 2026-06-01 | 2026-06-02 | False
      1 | 2026-06-02 | 2026-06-03 | True
      1 | 2026-06-03 | null       | null
      2 | 2026-06-01 | 2026-06-02 | False
      2 | 2026-06-02 | null       | True
      3 | 2026-06-01 | null       | False
  - run: query items_snapshot
    output: |
      id
      1
      3
