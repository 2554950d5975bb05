about: forget reaches a copy from before the key had its column.
not_on_trino: The command is refused.
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all, meta: {dimsnap: {on_new_column: fill}}}
steps:
  - {now: 2026-06-01, source: "(1, 'Ann'), (2, 'Bob')"}
  - run: tag create items_snapshot kept --copy
  - {columns: "id integer, value text, email text", now: 2026-06-02, source: "(1, 'Ann', 'a@x'), (2, 'Bob', 'b@x')"}
  - {config: {unique_key: email}, now: 2026-06-03}
  - run: forget items_snapshot --key email=a@x --yes
  - run: verify
  - run: rollback items_snapshot --to kept
    rows: |
      2 | Bob | 2026-06-01 | null
