about: max_changed counts updated and deleted keys, but no new ones.
for_each:
  limit: {count: "2", share: "50%"}
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all, hard_deletes: invalidate, meta: {dimsnap: {max_changed: $limit}}}
steps:
  - now: 2026-06-01
    source: (1, 'A'), (2, 'A'), (3, 'A'), (4, 'A')
  - now: 2026-06-02
    source: (1, 'B'), (2, 'B'), (3, 'A')
    exit: 1
    stderr: [items_snapshot, max_changed, --force]
  - now: 2026-06-02
    source: (1, 'B'), (2, 'A'), (3, 'A'), (5, 'A'), (6, 'A'), (7, 'A')
    output: |
      inserted | updated | deleted
      3 | 1 | 1
