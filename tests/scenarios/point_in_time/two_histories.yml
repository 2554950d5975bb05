about: "`join --with` gives a row for each stretch in which neither history changed."
for_each:
  mode: [invalidate, new_record]
columns: id integer, value text, price integer
config: {unique_key: id, strategy: check, check_cols: all, hard_deletes: $mode}
query: select id, value from {{ source('raw', 'items') }} where value is not null
files:
  snapshots/prices.sql: |
    {% snapshot prices %}
    {{ config(unique_key='id', strategy='check', check_cols='all', hard_deletes='invalidate',
        dbt_valid_to_current="cast('2100-01-01' as timestamp)") }}
    select id, price from {{ source('raw', 'items') }} where price is not null
    {% endsnapshot %}
steps:
  - {now: 2026-01-01, source: "(1, 'A', null), (2, 'only here', null), (3, null, 30)"}
  - {now: 2026-02-01, source: "(1, 'A', 10), (2, 'only here', null), (3, null, 30)"}
  - {now: 2026-03-01, source: "(1, 'B', 11), (3, null, 30)"}
  - {now: 2026-04-01, source: "(1, null, 11), (3, null, 30)"}
  - {now: 2026-05-01, source: "(1, 'C', 11), (3, null, 30)"}
  - run: join items_snapshot --with prices
    output: |
      id | value     | price | dbt_valid_from | dbt_valid_to
      1  | A         | null  | 2026-01-01     | 2026-02-01
      1  | A         | 10    | 2026-02-01     | 2026-03-01
      1  | B         | 11    | 2026-03-01     | 2026-04-01
      1  | null      | 11    | 2026-04-01     | 2026-05-01
      1  | C         | 11    | 2026-05-01     | null
      2  | only here | null  | 2026-01-01     | 2026-03-01
      3  | null      | 30    | 2026-01-01     | null
