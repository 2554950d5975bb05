about: Commits are undone each under its own key, and a key is forgotten under all of them.
not_on_trino: It needs forget.
columns: id integer, code text, value text
config: {unique_key: id, strategy: check, check_cols: all}
show: id, code, value, dbt_valid_to
steps:
  - {now: 2026-06-01, source: "(1, 'p', 'A'), (2, 'q', 'A')"}
  - {now: 2026-06-02, source: "(1, 'p', 'B'), (2, 'q', 'B')"}
  - {now: 2026-06-03, source: "(7, 'p', 'C'), (2, 'q', 'C')", config: {unique_key: code}}
  - {run: forget items_snapshot --key code=q --yes}
  - run: rollback items_snapshot --to 1
    rows: 1 | p | A | null
  - run: rollback items_snapshot --to 3
    rows: |
      1 | p | A | 2026-06-02
      1 | p | B | 2026-06-03
      7 | p | C | null
