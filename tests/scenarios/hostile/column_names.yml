about: Quotes, semicolons and Jinja in column names stay text in runs, old versions and branches.
columns: id integer, "a""b; drop table raw.items; --" text, "{{ 7 * 7 }} it's" text
config: {unique_key: id, strategy: check, check_cols: all}
show: id, "a""b; drop table raw.items; --", "{{ 7 * 7 }} it's", dbt_valid_to
steps:
  - {now: 2026-06-01, source: "(1, 'A', 'x')"}
  - {now: 2026-06-02, source: "(1, 'B', 'x')", run: snapshot --branch trial}
  - run: publish items_snapshot trial
    rows: |
      1 | A | x | 2026-06-02
      1 | B | x | null
  - run: tag create items_snapshot first --at 1 --copy
  - run: query items_snapshot --at first
    output: |
      a"b; drop table raw.items; -- | {{ 7 * 7 }} it's
      A | x
  - run: rollback items_snapshot --to 1
    rows: 1 | A | x | null
  - run: verify
