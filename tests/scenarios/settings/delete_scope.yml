about: A partial extract closes only current rows within delete_scope.
for_each:
  mode: [invalidate, new_record]
columns: id integer, value text, site text
config: {unique_key: id, strategy: check, check_cols: all, hard_deletes: $mode, meta: {dimsnap: {delete_scope: "site = 'north' or site = 'east'"}}}
steps:
  - now: 2026-06-01
    source: (1, 'A', 'north'), (2, 'A', 'north'), (3, 'A', 'south'), (4, 'A', null)
  - now: 2026-06-02
    source: (1, 'A', 'north')
  - run: query items_snapshot
    output: |
      id | dbt_valid_from
      1 | 2026-06-01
      3 | 2026-06-01
      4 | 2026-06-01
