about: More deletions than max_deleted are refused unless forced; exactly that many are not.
for_each:
  limit: {count: "1", share: "25%"}
  mode: [invalidate, new_record]
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all, hard_deletes: $mode, meta: {dimsnap: {max_deleted: $limit}}}
steps:
  - now: 2026-06-01
    source: (1, 'A'), (2, 'A'), (3, 'A'), (4, 'A')
  - now: 2026-06-02
    source: (1, 'A'), (2, 'A')
    exit: 1
    stderr: [items_snapshot, max_deleted, --force]
  - now: 2026-06-02
    source: (1, 'B'), (2, 'B'), (3, 'B')
    output: |
      updated | deleted
      3 | 1
  - run: snapshot --force
    now: 2026-06-03
    source: (1, 'B')
    output: |
      updated | deleted
      0 | 2
