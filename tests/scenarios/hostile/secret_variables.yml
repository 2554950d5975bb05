about: A DBT_ENV_SECRET value shows in no output and no log table, also when an error quotes it.
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all}
env: {DBT_ENV_SECRET_TOKEN: hunter2-very-secret}
secrets: [hunter2-very-secret]
steps:
  - now: 2026-06-01
    source: (1, 'A')
    args: [-m, loaded with hunter2-very-secret]
  - run: log items_snapshot
    stdout: [loaded with]
  - run: debug
  - now: 2026-06-02
    config: {pre_hook: "select cast('hunter2-very-secret' as integer)"}
    exit: 1
    stderr: [items_snapshot]
  - now: 2026-06-02
    config: {pre_hook: null, meta: {dimsnap: {deleted_when: "value = 'hunter2-very-secret'"}}}
    source: (1, 'B')
  - run: compile
