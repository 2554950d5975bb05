about: A version is read back through each type that its column has had.
not_on_trino: Iceberg has no such change of type.
columns: id integer, value integer
config: {unique_key: id, strategy: check, check_cols: all}
steps:
  - {now: 2026-06-01, source: "(1, 8)"}
  - {columns: "id integer, value numeric(2, 1)", now: 2026-06-02, source: "(1, 1.5)"}
  - {columns: "id integer, value text", now: 2026-06-03, source: "(1, 'x')"}
  - run: query items_snapshot --at 1
    output: |
      value
      8
