about: The planner settings with which a run closes rows do not reach its post-hooks.
engines: [postgres]
config:
  unique_key: id
  strategy: check
  check_cols: all
  post_hook: >-
    insert into raw.seen select current_setting('enable_seqscan')
steps:
  - now: 2026-06-01
    sql: create table raw.seen (seqscan text)
    source: (1, 'A', null)
  - now: 2026-06-02
    source: (1, 'B', null)
    select: select seqscan from raw.seen
    rows: |
      on
      on
