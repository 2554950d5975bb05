about: A failing post-hook undoes the run and its pre-hook.
not_on_trino: A post-hook runs after the commit.
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all}
steps:
  - now: 2026-06-01
    source: (1, 'A')
  - now: 2026-06-02
    config: {pre_hook: "update raw.items set value = 'B'", post_hook: select * from raw.missing_table}
    exit: 1
    stderr: [items_snapshot, missing_table]
    select: select value from raw.items
    rows: A
