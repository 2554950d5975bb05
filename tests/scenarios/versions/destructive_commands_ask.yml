about: prune and forget need `--yes`, and forget needs the whole key.
columns: id integer, site text, value text
config: {unique_key: [id, site], strategy: check, check_cols: all}
steps:
  - {now: 2026-06-01, source: "(1, 'x', 'A'), (1, 'y', 'A')"}
  - {now: 2026-06-02, source: "(1, 'x', 'B'), (1, 'y', 'A')"}
  - {run: prune items_snapshot --closed-before 2027-01-01, exit: 2, stderr: [--yes]}
  - {run: forget items_snapshot --key id=1 --key site=x, exit: 2, stderr: [--yes], not_on_trino: The command is refused.}
  - {run: forget items_snapshot --key id=1 --yes, exit: 2, stderr: [site], not_on_trino: The command is refused.}
  - run: forget items_snapshot --key id=1 --key site=x --yes
    not_on_trino: The command is refused.
    show: id, site, value
    rows: 1 | y | A
