about: forget erases every spelling of a key.
not_on_trino: The command is refused.
columns: id integer, value text
config: {unique_key: lower(value), strategy: check, check_cols: all}
steps:
  - {now: 2026-06-01, source: "(1, 'Ann'), (2, 'Bob')"}
  - {now: 2026-06-02, source: "(1, 'ann'), (2, 'Bob')"}
  - run: forget items_snapshot --key value=ann --yes
  - run: rollback items_snapshot --to 1
    rows: |
      2 | Bob | 2026-06-01 | null
