about: "`timezone` is the zone of the run time, whatever the connection's is."
not_on_trino: Run times are instants there, the same in every zone.
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all, meta: {dimsnap: {timezone: Asia/Tokyo}}}
steps:
  - source: (1, 'A')
    show: dbt_valid_from between timezone('Asia/Tokyo', now()) - interval '1 hour' and timezone('Asia/Tokyo', now())
    rows: "true"
