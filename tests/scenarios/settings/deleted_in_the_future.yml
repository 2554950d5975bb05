about: A deletion dated far ahead is no forgotten dbt_valid_to_current, so its key can return.
config: {unique_key: id, strategy: timestamp, updated_at: updated_at, meta: {dimsnap: {deleted_when: "value = 'gone'"}}}
steps:
  - {now: 2026-06-01, source: "(1, 'A', '2026-03-01')"}
  - {now: 2026-06-02, source: "(1, 'gone', '2099-01-01')"}
  - now: 2026-06-03
    source: (1, 'B', '2026-06-03')
    rows: |
      1 | A | 2026-03-01 | 2099-01-01
      1 | B | 2099-01-01 | null
