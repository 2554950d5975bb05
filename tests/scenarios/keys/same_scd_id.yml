about: Two keys whose dbt_scd_id is the same are changed and rolled back apart.
columns: a text, b text, value text
config: {unique_key: [a, b], strategy: check, check_cols: all}
show: a, b, value, dbt_valid_from, dbt_valid_to
steps:
  - now: 2026-06-01
    source: ('a|b', 'c', 'A'), ('a', 'b|c', 'A')
    select: select count(distinct dbt_scd_id) from analytics.items_snapshot
    rows: "1"
  - now: 2026-06-02
    source: ('a|b', 'c', 'B'), ('a', 'b|c', 'A')
  - now: 2026-06-03
    source: ('a|b', 'c', 'B'), ('a', 'b|c', 'C')
  - run: rollback items_snapshot --to 2
    rows: |
      a|b | c   | A | 2026-06-01 | 2026-06-02
      a|b | c   | B | 2026-06-02 | null
      a   | b|c | A | 2026-06-01 | null
