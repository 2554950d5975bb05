about: A dry run refuses what the run would, and adopts nothing.
config: {unique_key: id, strategy: timestamp, updated_at: updated_at}
steps:
  - inherited: (4711, 'A', '2026-01-01', null)
    run: snapshot --dry-run
    source: (4711, 'B', '2026-02-01')
    unchanged: true
    output: |
      updated
      1
  - run: snapshot --dry-run
    source: (4711, 'B', '2026-02-01'), (4711, 'C', '2026-03-01')
    exit: 1
    stderr: ["4711"]
