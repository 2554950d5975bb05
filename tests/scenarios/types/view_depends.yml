about: A column that a view depends on is not widened, and the view is never dropped.
engines: [postgres]
columns: id integer, value integer
config: {unique_key: id, strategy: check, check_cols: all}
steps:
  - now: 2026-06-01
    source: (1, 7)
  - now: 2026-06-02
    columns: id integer, value bigint
    source: (1, 9000000000)
    sql: create view analytics.latest_items as select * from analytics.items_snapshot
    exit: 1
    stderr: [items_snapshot, latest_items]
    select: select id, value from analytics.latest_items
    rows: 1 | 7
