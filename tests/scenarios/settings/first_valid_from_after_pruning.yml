about: A key of which pruning left only a marker is not backdated over its past.
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all, hard_deletes: new_record, meta: {dimsnap: {first_valid_from: "'1970-01-01'"}}}
steps:
  - {now: 2026-06-01, source: "(1, 'A'), (2, 'A')"}
  - {now: 2026-06-02, source: "(2, 'A')"}
  - {run: prune items_snapshot --closed-before 2027-01-01 --yes}
  - now: 2026-06-03
    source: (1, 'B'), (2, 'A')
    rows: |
      1 | A | 2026-06-02 | 2026-06-03
      1 | B | 2026-06-03 | null
      2 | A | 1970-01-01 | null
