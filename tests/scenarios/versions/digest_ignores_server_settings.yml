about: A tag and the check for other writers hold when the server prints values differently.
engines: [postgres]
columns: id integer, a double precision, b bytea, c interval, d date, e timestamptz[], updated_at timestamptz
config: {unique_key: id, strategy: timestamp, updated_at: updated_at}
steps:
  - now: 2026-06-01
    source: (1, 0.1234567890123456789, '\x00ff', '1 day 2 hours', '2026-01-02', '{2026-01-02}', '2026-01-02 03:04:05')
  - {run: tag create items_snapshot first}
  - sql: |
      do $$ declare setting text; begin
          foreach setting in array array[
              'datestyle = German', 'intervalstyle = iso_8601', 'bytea_output = escape', 'extra_float_digits = -3',
              'timezone = ''Asia/Kathmandu''', 'search_path = nowhere', 'standard_conforming_strings = off',
              'default_transaction_isolation = serializable'
          ] loop
              execute format('alter database %I set %s', current_database(), setting);
          end loop;
      end $$
    run: verify
    findings: ""
  - now: 2026-06-02
    sql: update raw.items set updated_at = '2026-02-03 00:00:00+00'
    never: ["warning:"]
    log: [create, snapshot]
