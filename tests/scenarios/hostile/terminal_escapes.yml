about: No escape character from the data reaches the terminal.
columns: id text, value text
config: {unique_key: id, strategy: check, check_cols: all}
steps:
  - now: 2026-06-01
    source: ('k' || chr(27) || '[2J', 'A' || chr(27) || '[31m')
    args: [-m, "note\e[2J"]
  - {run: query items_snapshot --format table, never: ["\e"], stdout: ["[31m"]}
  - {run: log items_snapshot --format table, never: ["\e"], stdout: [note]}
  - now: 2026-06-02
    source: ('k' || chr(27) || '[2J', 'B' || chr(27) || '[31m')
  - {run: diff items_snapshot 1 2 --format table, never: ["\e"], stdout: ["[31m"]}
  - {run: history items_snapshot --format table, args: [--key, "id=k\e[2J"], never: ["\e"], stdout: ["[31m"]}
  - now: 2026-06-03
    source: ('k' || chr(27) || '[2J', 'C'), ('k' || chr(27) || '[2J', 'D')
    exit: 1
    stderr: ["[2J"]
    never: ["\e"]
