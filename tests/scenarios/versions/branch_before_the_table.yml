about: A first run on a branch creates no table until it is published.
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all}
steps:
  - now: 2026-06-01
    source: (1, 'A')
    run: snapshot --branch trial
    select: select count(*) from information_schema.tables where table_name = 'items_snapshot'
    rows: "0"
  - run: publish items_snapshot trial
    rows: 1 | A | 2026-06-01 | null
  - now: 2026-06-02
    source: (1, 'B')
    never: ["warning:"]
