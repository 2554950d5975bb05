about: A key that becomes text is matched as text.
not_on_trino: Iceberg has no such change of type.
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all}
steps:
  - now: 2026-06-01
    source: (7, 'A')
  - now: 2026-06-02
    columns: id text, value text
    source: ('7', 'A'), ('007', 'B')
    rows: |
      7   | A | 2026-06-01 | null
      007 | B | 2026-06-02 | null
