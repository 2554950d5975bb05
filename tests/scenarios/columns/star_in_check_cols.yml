about: A star in check_cols checks every column that it stands for.
for_each:
  entry: {star: '"*"', qualified: subq.other}
columns: id integer, value text, other text
config: {unique_key: id, strategy: check, check_cols: [$entry]}
show: other, dbt_valid_to
steps:
  - {now: 2026-06-01, source: "(1, 'A', 'a')"}
  - now: 2026-06-02
    source: (1, 'A', 'b')
    rows: |
      a | 2026-06-02
      b | null
