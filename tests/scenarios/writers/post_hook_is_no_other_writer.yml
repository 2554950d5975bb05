about: What a post-hook does to the table is part of its commit.
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all, post_hook: "delete from {{ this }} where id = 2"}
steps:
  - now: 2026-06-01
    source: (1, 'A'), (2, 'A')
  - now: 2026-06-02
    source: (1, 'B')
    never: ["warning:"]
    log: [create, snapshot]
