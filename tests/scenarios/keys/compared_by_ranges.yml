about: A large table stored in key order is compared range by range, with the same result.
engines: [duckdb]
config: {unique_key: id, strategy: check, check_cols: [value], hard_deletes: invalidate, sql_header: set threads = 1}
steps:
  - now: 2026-06-01
    source: (0, 'A', null)
    sql: insert into raw.items select n, 'A', null from range(1, 500000) as numbers (n)
  - now: 2026-06-02
    args: [--debug]
    sql: |
      update raw.items set value = 'B' where id in (0, 122879, 122880, 499999);
      delete from raw.items where id = 245760;
      insert into raw.items values (-5, 'A', null), (900000, 'A', null)
    stderr: ["_dimsnap_key_1 >= "]
    select: |
      select id, value, dbt_valid_from, dbt_valid_to from analytics.items_snapshot
      where dbt_valid_from > '2026-06-01' or dbt_valid_to is not null
    rows: |
      -5     | A | 2026-06-02 | null
      0      | A | 2026-06-01 | 2026-06-02
      0      | B | 2026-06-02 | null
      122879 | A | 2026-06-01 | 2026-06-02
      122879 | B | 2026-06-02 | null
      122880 | A | 2026-06-01 | 2026-06-02
      122880 | B | 2026-06-02 | null
      245760 | A | 2026-06-01 | 2026-06-02
      499999 | A | 2026-06-01 | 2026-06-02
      499999 | B | 2026-06-02 | null
      900000 | A | 2026-06-02 | null
  - now: 2026-06-03
    sql: insert into raw.items values (null, 'A', null)
    exit: 1
    stderr: [is null]
