about: A branch is published over a moved main when the two touched different keys, and otherwise refused.
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all}
steps:
  - {now: 2026-06-01, source: "(4711, 'A'), (2, 'A')"}
  - {now: 2026-06-02, source: "(4711, 'A'), (2, 'apart')", run: snapshot --branch apart}
  - {now: 2026-06-02, source: "(4711, 'clash'), (2, 'A')", run: snapshot --branch clash}
  - {now: 2026-06-03, source: "(4711, 'main'), (2, 'A')"}
  - {run: publish items_snapshot clash, exit: 1, stderr: ["4711"]}
  - run: publish items_snapshot apart
    rows: |
      2    | A     | 2026-06-01 | 2026-06-02
      2    | apart | 2026-06-02 | null
      4711 | A     | 2026-06-01 | 2026-06-03
      4711 | main  | 2026-06-03 | null
