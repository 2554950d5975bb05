about: A branch and a moved main must agree on columns.
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: [value]}
steps:
  - {now: 2026-06-01, source: "(1, 'A'), (2, 'A')"}
  - {now: 2026-06-02, source: "(1, 'B')", run: snapshot --branch trial}
  - {now: 2026-06-03, columns: "id integer, value text, note text", source: "(2, 'B', 'x')"}
  - {run: publish items_snapshot trial, exit: 1, stderr: [column]}
