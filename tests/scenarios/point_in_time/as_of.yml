about: A version holds from its start up to but not including its end; markers and sentinels are understood.
for_each:
  mode: [invalidate, new_record]
  end: {open: "null", sentinel: "\"cast('2100-01-01' as timestamp)\""}
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all, hard_deletes: $mode, dbt_valid_to_current: $end}
steps:
  - {now: 2026-06-01, source: "(1, 'A'), (2, 'gone')"}
  - {now: 2026-06-10, source: "(1, 'B')"}
  - {run: query items_snapshot --as-of 2026-05-31, output: value}
  - run: query items_snapshot --as-of '2026-06-09 23:59:59.999999'
    output: |
      value
      A
      gone
  - run: query items_snapshot --as-of 2026-06-10T02:00:00+02:00
    output: |
      value
      B
  - run: query items_snapshot --as-of 2200-01-01
    output: |
      value
      B
