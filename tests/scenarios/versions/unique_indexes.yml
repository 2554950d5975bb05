about: A user's unique indexes and views hold through runs, publishing and rollbacks.
not_on_trino: It has no indexes.
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all, hard_deletes: invalidate, meta: {dimsnap: {on_new_column: fill}}}
steps:
  - {now: 2026-06-01, source: "(1, 'A'), (2, 'A')"}
  - now: 2026-06-02
    source: (1, 'B'), (2, 'A')
    sql:
      duckdb: |
        create unique index by_version on analytics.items_snapshot (dbt_scd_id);
        create view analytics.latest as select id, value from analytics.items_snapshot where dbt_valid_to is null
      postgres: |
        create unique index by_version on analytics.items_snapshot (dbt_scd_id);
        create unique index one_current on analytics.items_snapshot (id) where dbt_valid_to is null;
        create view analytics.latest as select id, value from analytics.items_snapshot where dbt_valid_to is null
  - {now: 2026-06-03, source: "(1, 'C')", run: snapshot --branch trial}
  - {run: publish items_snapshot trial}
  - {now: 2026-06-04, columns: "id integer, value text, note text", source: "(1, 'C', 'x')"}
  - {run: rollback items_snapshot --to 1}
  - {run: rollback items_snapshot --to 5}
  - run: rollback items_snapshot --to 2
    select: select * from analytics.latest
    rows: |
      1 | B
      2 | A
