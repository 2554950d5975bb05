about: The zone of the first commit holds for later runs from another zone.
not_on_trino: Run times are instants there, the same in every zone.
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all}
steps:
  - source: (1, 'A')
    env: {TZ: Asia/Tokyo, PGTZ: Asia/Tokyo}
  - source: (1, 'B')
    env: {TZ: America/Los_Angeles, PGTZ: America/Los_Angeles}
    never: ["warning:"]
    show: value, dbt_valid_from between timezone('Asia/Tokyo', now()) - interval '1 hour' and timezone('Asia/Tokyo', now())
    rows: |
      A | true
      B | true
