about: Values of unusual types come back exactly from the journal, a branch and a tag's copy.
columns:
  duckdb: id uuid, a double, b blob, c interval, d struct(x integer, y text), e map(text, integer), f hugeint, g enum('p', 'q'), h timestamp_ns
  postgres: id uuid, a double precision, b bytea, c interval, d point, e jsonb, f numeric, g char(3), h xml
  trino: id uuid, a double, b varbinary, c time(6), d row(x integer, y text), e map(text, integer), f decimal(38, 0), g text, h array(date)
config: {unique_key: id, strategy: check, check_cols: all, hard_deletes: invalidate}
steps:
  - now: 2026-06-01
    source:
      duckdb: |
        ('00000000-0000-0000-0000-000000000001', 'NaN', '\x00\xFF', '1 month', {'x': 1, 'y': null}, map {'k': 1}, 170141183460469231731687303715884105727, 'p', '2026-01-01 00:00:00.123456789')
      postgres: |
        ('00000000-0000-0000-0000-000000000001', 'NaN', '\x00ff', '1 month', '(1,2)', '{"k": 1.10}', 1.100, 'p', '<a/>')
      trino: |
        ('00000000-0000-0000-0000-000000000001', 'NaN', x'00ff', '01:02:03.000004', row(1, null), map(array['k'], array[1]), decimal '99999999999999999999999999999999999999', 'p', array[date '2026-01-01'])
  - {now: 2026-06-02, unchanged: true}
  - {run: tag create items_snapshot first --copy, sql: create table raw.first as select * from analytics.items_snapshot}
  - {now: 2026-06-03, sql: "update raw.items set a = 0.1, g = 'q'", run: snapshot --branch trial}
  - {run: publish items_snapshot trial}
  - {run: prune items_snapshot --closed-before 2027-01-01 --yes}
  - run: diff items_snapshot first main
    output: |
      _change
      update_before
      update_after
  - run: rollback items_snapshot --to 1
    select:
      duckdb, postgres: |
        select cast(restored as text) = cast(original as text)
        from analytics.items_snapshot as restored, raw.first as original
      trino: |
        select count(*) = 1 from (select * from analytics.items_snapshot union select * from raw.first)
        where (select count(*) from analytics.items_snapshot) = 1
    rows: "true"
  - {run: verify}
