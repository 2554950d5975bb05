about: Several runs and a new column on a branch stay out of main until they are published as one commit.
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all, hard_deletes: invalidate}
steps:
  - {now: 2026-06-01, source: "(1, 'A'), (2, 'A')"}
  - {now: 2026-06-02, source: "(1, 'B'), (2, 'A')", run: snapshot --branch trial}
  - now: 2026-06-03
    columns: id bigint, value text, note text
    source: (1, 'B', 'x'), (9000000000, 'N', 'y')
    run: snapshot --branch trial
    types: {id: integer}
    select: select count(*) from information_schema.columns where table_name = 'items_snapshot' and column_name = 'note'
    rows: "0"
  - run: query items_snapshot --at trial
    output: |
      id | value | note
      1 | B | x
      9000000000 | N | y
  - run: publish items_snapshot trial
    show: id, value, note, dbt_valid_from, dbt_valid_to
    rows: |
      1          | A | null | 2026-06-01 | 2026-06-02
      1          | B | null | 2026-06-02 | 2026-06-03
      1          | B | x    | 2026-06-03 | null
      2          | A | null | 2026-06-01 | 2026-06-03
      9000000000 | N | y    | 2026-06-03 | null
  - {now: 2026-06-04, unchanged: true}
