about: An edited or missing row of the log breaks the hash chain.
for_each:
  edit:
    edited: update analytics._dimsnap_log_items_snapshot set message = 'never said' where version = 2
    missing: delete from analytics._dimsnap_log_items_snapshot where version = 2
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all}
steps:
  - {now: 2026-06-01, source: "(1, 'A')"}
  - {now: 2026-06-02, source: "(1, 'B')"}
  - {now: 2026-06-03, source: "(1, 'C')"}
  - run: verify
  - run: verify
    sql: $edit
    exit: 1
