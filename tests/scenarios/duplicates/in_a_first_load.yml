about: A first load finds a repeated integer key, whether or not the source is in key order.
for_each:
  source:
    in_order: (1, 'A', null), (4711, 'A', null), (4711, 'B', null), (5000, 'A', null)
    apart: (1, 'A', null), (4711, 'A', null), (5000, 'A', null), (4711, 'B', null)
config: {unique_key: id, strategy: check, check_cols: all}
steps:
  - now: 2026-06-01
    source: $source
    exit: 1
    stderr: ["4711", on_duplicate]
