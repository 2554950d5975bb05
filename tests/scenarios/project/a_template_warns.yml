about: With --warn-error, a template's warning stops the run before it writes.
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all}
query: "{{ exceptions.warn('mind this') }} select * from raw.items"
show: id, value, dbt_valid_to
steps:
  - {now: 2026-06-01, source: "(1, 'A')", stderr: [mind this]}
  - now: 2026-06-02
    source: (1, 'B')
    args: [--warn-error]
    exit: 1
    stderr: [mind this, makes this an error]
    rows: 1 | A | null
