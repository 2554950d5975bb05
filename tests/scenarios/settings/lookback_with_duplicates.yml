about: A duplicate that loses to a row outside the lookback window does not win inside it.
for_each:
  order: [revision, updated_at]
columns: id integer, value text, updated_at timestamp, revision integer
config: {unique_key: id, strategy: timestamp, updated_at: updated_at, meta: {dimsnap: {lookback: 1d, on_duplicate: latest, order_by: $order, on_late: version}}}
steps:
  - now: 2026-06-01
    source:
      revision: (1, 'winner', '2026-01-01', 2), (1, 'loser', '2026-05-31', 1), (2, 'A', '2026-05-31', 1)
      updated_at: (1, 'winner', '2026-01-01', 2), (1, 'loser', null, 1), (2, 'A', '2026-05-31', 1)
  - now: 2026-06-02
    sql: insert into raw.items values (2, 'B', '2026-06-01', 2)
    rows: |
      1 | winner | 2026-01-01 | null
      2 | A      | 2026-05-31 | 2026-06-01
      2 | B      | 2026-06-01 | null
