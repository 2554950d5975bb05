about: A start that was moved back does not make the next version repeat its id.
config: {unique_key: id, strategy: check, check_cols: [value], updated_at: updated_at}
steps:
  - {now: 2026-06-01, source: "(1, 'A', '2026-01-01')"}
  - sql: update analytics.items_snapshot set dbt_valid_from = timestamp '1900-01-01'
    now: 2026-06-02
    source: (1, 'B', '2026-01-01')
    rows: |
      1 | A | 1900-01-01 | 2026-01-01
      1 | B | 2026-01-01 | null
