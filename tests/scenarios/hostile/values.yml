about: Quotes, SQL, Jinja and backslashes in keys, values and messages stay text.
columns: id text, value text
config: {unique_key: id, strategy: check, check_cols: all, hard_deletes: new_record}
steps:
  - now: 2026-06-01
    source: |
      ('x''; drop table raw.items; --', '{{ 7 * 7 }}'), ('back\slash', '{% raw %} $$ "q"')
  - now: 2026-06-02
    args: [-m, "it's {{ 7 * 7 }}'); drop table raw.items; -- \\"]
    source: |
      ('x''; drop table raw.items; --', '$1 ? :name'), ('back\slash', '{% raw %} $$ "q"')
    rows: |
      x'; drop table raw.items; -- | {{ 7 * 7 }}      | 2026-06-01 | 2026-06-02
      x'; drop table raw.items; -- | $1 ? :name       | 2026-06-02 | null
      back\slash                   | {% raw %} $$ "q" | 2026-06-01 | null
  - run: log items_snapshot
    output: |
      version | message
      1 | null
      2 | it's {{ 7 * 7 }}'); drop table raw.items; -- \
  - run: query items_snapshot
    args: [--key, "id=x'; drop table raw.items; --"]
    output: |
      value
      $1 ? :name
  - run: forget items_snapshot --yes
    args: [--key, "id=x' or '1' = '1"]
    not_on_trino: The command is refused.
    exit: 1
  - run: forget items_snapshot --yes
    args: [--key, 'id=back\slash']
    not_on_trino: The command is refused.
    select: select (select count(*) from raw.items), count(*) from analytics.items_snapshot
    rows: 2 | 2
