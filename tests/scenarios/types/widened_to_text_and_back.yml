about: Old versions and rollbacks keep their values after a column has become text.
not_on_trino: Iceberg has no such change of type.
for_each:
  kind: [boolean, date, double precision]
columns: id integer, value $kind
config: {unique_key: id, strategy: check, check_cols: all}
steps:
  - now: 2026-06-01
    source:
      boolean: (1, true)
      date: (1, '2026-01-02')
      double precision: (1, 0.1)
    sql: create table raw.first as select * from raw.items
  - {run: tag create items_snapshot first}
  - {now: 2026-06-02, columns: "id integer, value text", source: "(1, 'n/a')", types: {value: text}}
  - {run: verify}
  - run: rollback items_snapshot --to first
    select: select cast(restored.value as $kind) = original.value from analytics.items_snapshot as restored, raw.first as original
    rows: "true"
