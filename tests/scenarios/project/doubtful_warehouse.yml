about: What may mean another warehouse, or other rows, is refused.
engines: [duckdb]
config: {unique_key: id, strategy: check, check_cols: all}
secrets: [hunter2secret]
steps:
  - {source: "(1, 'A', null)", args: [--url, host=127.0.0.1 password=hunter2secret], exit: 2, stderr: [no scheme]}
  - {args: [--target, dev], env: {DIMSNAP_URL: other.duckdb}, exit: 2, stderr: [DIMSNAP_URL]}
  - {env: {DBT_DEFER: "true"}, exit: 2, stderr: [--defer]}
  - {run: --fail-fast snapshot, env: {DBT_EMPTY: "true"}, rows: ""}
