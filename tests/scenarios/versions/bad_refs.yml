about: A REF that names nothing is an error that lists what exists, in every command.
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all}
steps:
  - {now: 2026-06-01, source: "(1, 'A')"}
  - {now: 2026-06-02, source: "(1, 'B')"}
  - {run: tag create items_snapshot q3-close}
  - {run: query items_snapshot --at q3-clsoe, exit: 1, stderr: [q3-clsoe, q3-close]}
  - {run: query items_snapshot --at 99, exit: 1, stderr: ["99", "2"]}
  - {run: query items_snapshot --at 0, exit: 1, stderr: ["error:"]}
  - {run: query items_snapshot --at 2001-01-01, exit: 1, stderr: [2001-01-01, first]}
  - {run: rollback items_snapshot --to nothing, exit: 1, stderr: [nothing, q3-close]}
  - {run: diff items_snapshot 1 nothing, exit: 1, stderr: [nothing]}
  - {run: changes items_snapshot --from nothing, exit: 1, stderr: [nothing]}
  - {run: verify items_snapshot --at nothing, exit: 1, stderr: [nothing]}
  - {run: tag create items_snapshot other --at 99, exit: 1, stderr: ["99"]}
  - {run: branch create items_snapshot other --at 99, exit: 1, stderr: ["99"]}
  - {run: tag drop items_snapshot nothing, exit: 1, stderr: [nothing, q3-close]}
  - {run: branch drop items_snapshot q3-close, exit: 1, stderr: [q3-close]}
  - {run: publish items_snapshot nothing, exit: 1, stderr: [nothing]}
