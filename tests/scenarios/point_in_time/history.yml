about: One key's versions, what changed in each, and the gap while it was gone.
columns: id integer, zone text, transport text
config: {unique_key: id, strategy: check, check_cols: all, hard_deletes: invalidate}
steps:
  - {now: 2026-01-01, source: "(1, 'north', 'bike'), (2, 'elsewhere', 'car')"}
  - {now: 2026-02-01, source: "(1, 'south', 'bike'), (2, 'elsewhere', 'car')"}
  - {now: 2026-03-01, source: "(2, 'elsewhere', 'car')"}
  - {now: 2026-04-01, source: "(1, 'south', 'scooter'), (2, 'elsewhere', 'car')"}
  - run: history items_snapshot --key id=1 --format table
    stdout: [north, south, scooter, 2026-03-01, 2026-04-01]
    never: [elsewhere]
