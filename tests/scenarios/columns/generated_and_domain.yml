about: Identity and generated columns and NOT NULL domains stop neither runs nor rollbacks.
engines: [postgres]
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all}
show: value, number, is_current
steps:
  - now: 2026-06-01
    source: (1, 'A')
    sql: |
      create domain raw.required as text not null;
      alter table raw.items alter column value type raw.required
  - sql: |
      update raw.items set value = 'B';
      alter table analytics.items_snapshot
        add column number bigint generated always as identity,
        add column is_current boolean generated always as (dbt_valid_to is null) stored
    now: 2026-06-02
    rows: |
      A | 1 | false
      B | 2 | true
  - run: rollback items_snapshot --to 2
    rows: |
      A | 1 | true
