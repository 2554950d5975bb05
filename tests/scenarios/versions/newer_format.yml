about: A log in a newer format is refused, by readers and writers.
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all}
steps:
  - {now: 2026-06-01, source: "(1, 'A')"}
  - now: 2026-06-02
    source: (1, 'B')
    sql: update analytics._dimsnap_log_items_snapshot set format = 999
    exit: 1
    stderr: ["999", upgrade]
  - {run: log items_snapshot, exit: 1, stderr: ["999"]}
