about: A key part that current rows lack would double them.
config: {unique_key: id, strategy: timestamp, updated_at: updated_at}
steps:
  - {now: 2026-06-01, source: "(1, 'A', '2026-01-01')"}
  - columns: id integer, value text, updated_at timestamp, region text
    now: 2026-06-02
    source: (1, 'A', '2026-01-01', 'eu')
  - {config: {unique_key: [id, region]}, now: 2026-06-03, exit: 1, stderr: [region, id=1]}
