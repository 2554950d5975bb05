about: A run after a rollback makes the same key and id again, and every version stays readable.
config: {unique_key: id, strategy: timestamp, updated_at: updated_at}
steps:
  - {now: 2026-06-01, source: "(1, 'A', '2026-01-01')"}
  - {now: 2026-06-05, source: "(1, 'bad', '2026-02-01')"}
  - {run: rollback items_snapshot --to 1}
  - {now: 2026-06-02, source: "(1, 'good', '2026-02-01')"}
  - run: query items_snapshot --all --at 2
    output: |
      value | dbt_valid_to
      A | 2026-02-01
      bad | null
  - run: query items_snapshot --all --at 3
    output: |
      value | dbt_valid_to
      A | null
  - run: diff items_snapshot 2 4
    output: |
      value | _change
      bad | update_before
      good | update_after
  - run: rollback items_snapshot --to 2
    rows: |
      1 | A   | 2026-01-01 | 2026-02-01
      1 | bad | 2026-02-01 | null
