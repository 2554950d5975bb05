about: BLAKE3 ids tell apart keys that dbt's ids confuse, on the first run and later.
not_on_trino: The setting is refused.
columns: a text, b text, value text
config: {unique_key: [a, b], strategy: check, check_cols: all, hard_deletes: new_record, meta: {dimsnap: {scd_id_hash: blake3}}}
steps:
  - now: 2026-06-01
    source: ('a|b', 'c', 'A'), ('a', 'b|c', 'A'), ('a', null, 'A'), ('a', '', 'A')
  - now: 2026-06-02
    source: ('a|b', 'c', 'B'), ('a', 'b|c', 'B')
    select: |
      select count(*), count(distinct dbt_scd_id), min(length(dbt_scd_id)), max(length(dbt_scd_id))
      from analytics.items_snapshot
    rows: 8 | 8 | 64 | 64
  - run: verify
