about: No command writes under `--dry-run`.
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all}
files:
  items_2026-07-01.csv: "id,value\n1,Z\n"
steps:
  - {now: 2026-06-01, source: "(1, 'A')"}
  - {now: 2026-06-02, source: "(1, 'B')"}
  - {now: 2026-06-03, source: "(1, 'C')", run: snapshot --branch trial}
  - run: tag create items_snapshot kept
    rows: |
      1 | A | 2026-06-01 | 2026-06-02
      1 | B | 2026-06-02 | null
  - {unchanged: true, now: 2026-06-04, run: snapshot --branch other --dry-run}
  - {unchanged: true, now: 2026-06-04, run: snapshot --audit --dry-run}
  - {unchanged: true, run: rollback items_snapshot --to 1 --dry-run}
  - {unchanged: true, run: tag create items_snapshot other --copy --dry-run}
  - {unchanged: true, run: tag drop items_snapshot kept --dry-run}
  - {unchanged: true, run: branch create items_snapshot other --dry-run}
  - {unchanged: true, run: branch drop items_snapshot trial --dry-run}
  - {unchanged: true, run: publish items_snapshot trial --dry-run}
  - {unchanged: true, run: expire items_snapshot --older-than 0s --retain-last 1 --dry-run}
  - {unchanged: true, run: prune items_snapshot --closed-before 2027-01-01 --dry-run}
  - {unchanged: true, run: forget items_snapshot --key id=1 --dry-run, not_on_trino: The command is refused.}
  - {unchanged: true, run: backfill items_snapshot items_2026-07-01.csv --dry-run}
