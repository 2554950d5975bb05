about: A dry run reports counts, columns and sample rows, runs no hook and writes nothing.
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all, hard_deletes: invalidate, pre_hook: insert into raw.calls values (1), post_hook: insert into raw.calls values (2)}
steps:
  - run: snapshot --dry-run
    now: 2026-06-01
    source: (1, 'A'), (2, 'A'), (3, 'A')
    sql: create table raw.calls (hook integer)
    unchanged: true
    output: |
      inserted | updated | deleted
      3 | 0 | 0
  - now: 2026-06-01
  - run: snapshot --dry-run
    now: 2026-06-02
    source: (1, 'A'), (2, 'B'), (4, 'A')
    unchanged: true
    output: |
      inserted | updated | deleted | unchanged
      1 | 1 | 1 | 1
  - run: snapshot --dry-run
    now: 2026-06-02
    columns: id bigint, value text, remark text
    source: (1, 'A', 'sample text')
    unchanged: true
    stdout: [remark, sample text]
    select: select hook from raw.calls
    rows: |
      1
      2
