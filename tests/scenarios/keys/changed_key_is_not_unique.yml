about: A new unique_key under which two current rows coincide is refused, even if neither changes.
columns: id integer, code text, value text
config: {unique_key: [id, code], strategy: check, check_cols: [value]}
steps:
  - now: 2026-06-01
    source: (4711, 'p', 'A'), (4711, 'q', 'A'), (2, 'p', 'A')
  - now: 2026-06-02
    config: {unique_key: id}
    source: (4711, 'p', 'A'), (2, 'p', 'B')
    exit: 1
    stderr: [unique_key, "4711"]
