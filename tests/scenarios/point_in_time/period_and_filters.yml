about: "`--from` and `--to` give the versions that overlap a period; `--key` and `--where` narrow any read."
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all, hard_deletes: new_record}
steps:
  - {now: 2026-01-01, source: "(1, 'A'), (2, 'gone')"}
  - {now: 2026-02-01, source: "(1, 'B')"}
  - {now: 2026-03-01, source: "(1, 'C')"}
  - {now: 2026-04-01, source: "(1, 'D')"}
  - run: query items_snapshot --from 2026-02-01 --to 2026-03-15
    output: |
      value
      B
      C
  - run: query items_snapshot --to 2026-01-15
    output: |
      value
      A
      gone
  - run: query items_snapshot --from '3 days ago'
    output: |
      value
      D
  - run: query items_snapshot --all --key id=2
    output: |
      value | dbt_is_deleted
      gone | False
      gone | True
  - run: query items_snapshot --as-of 2026-01-15 --where "value = 'A' or value = 'D'"
    output: |
      value
      A
  - {run: query items_snapshot --from 2026-03-01 --to 2026-02-01, exit: 2, stderr: [--from]}
  - {run: query items_snapshot --as-of 01/02/2026, exit: 2, stderr: [ambiguous]}
  - {run: query items_snapshot --key idd=1, exit: 2, stderr: [idd]}
