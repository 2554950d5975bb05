about: A condition on an earlier version means that version's column, even if a later one has taken its name.
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all}
steps:
  - {now: 2026-06-01, source: "(1, 'A'), (2, 'B')"}
  - {run: rename items_snapshot --column value=label}
  - now: 2026-06-02
    columns: id integer, label text, value text
    source: (1, 'A', 'X'), (2, 'B', 'Y')
  - run: sql
    args: ["select id from items_snapshot for system_version as of 1 where value = 'A'"]
    output: "id\n1"
