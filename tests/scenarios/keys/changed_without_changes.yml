about: A new key is recorded even by a run that changes no row.
columns: id integer, value text
config: {unique_key: [id, value], strategy: check, check_cols: all, hard_deletes: invalidate}
steps:
  - {now: 2026-06-01, source: "(1, 'A'), (1, 'B')"}
  - {now: 2026-06-02, source: "(1, 'A')"}
  - {config: {unique_key: id}, now: 2026-06-03, log: [create, snapshot, snapshot]}
  - run: verify
