about: A wall time that the zone skips cannot be widened to an instant.
not_on_trino: Iceberg has no such change of type.
columns: id integer, value timestamp
config: {unique_key: id, strategy: check, check_cols: all, meta: {dimsnap: {timezone: Europe/Berlin}}}
steps:
  - {now: 2026-06-01, source: "(1, '2026-03-29 02:30')"}
  - {columns: "id integer, value timestamptz", now: 2026-06-02, source: "(1, '2026-04-01')", exit: 1, stderr: [without loss]}
