about: A wrong profile, target, name or time is an error, and never a fall back to something else.
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all}
steps:
  - {now: 2026-06-01, source: "(1, 'A')"}
  - {source: "(1, 'B')", run: snapshot --profile absent, exit: 2, stderr: [absent]}
  - {run: snapshot --target staging, exit: 2, stderr: [staging, prod]}
  - {run: snapshot --project-dir no/such/folder, exit: 2, stderr: [no/such/folder]}
  - {run: snapshot --now 01/02/2026, exit: 2, stderr: [ambiguous]}
  - {run: "snapshot --vars '[1'", exit: 2, stderr: [--vars]}
  - {run: log items_snapshto, exit: 2, stderr: [items_snapshto, items_snapshot]}
