about: Each fact comes once, with the version valid at its time or with NULLs, from a table or a file.
for_each:
  mode: [invalidate, new_record]
  end: {open: "null", sentinel: "\"cast('2100-01-01' as timestamp)\""}
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all, hard_deletes: $mode, dbt_valid_to_current: $end}
files:
  sales.csv: |
    sale,item_id,sold_at
    on the boundary,1,2026-06-10 00:00:00
    while gone,2,2026-06-15 12:00:00
steps:
  - {now: 2026-06-01, source: "(1, 'A'), (2, 'P')"}
  - {now: 2026-06-10, source: "(1, 'B')"}
  - {now: 2026-06-20, source: "(1, 'B'), (2, 'Q')"}
  - sql: |
      create table raw.sales (sale text, item_id integer, sold_at timestamp);
      insert into raw.sales values
          ('too early', 1, '2026-05-01'), ('just before', 1, '2026-06-09 23:59:59.999999'),
          ('on the boundary', 1, '2026-06-10'), ('twice', 2, '2026-06-01'), ('twice', 2, '2026-06-01'),
          ('while gone', 2, '2026-06-10'), ('back again', 2, '2200-01-01'),
          ('unknown key', 3, '2026-06-15'), ('no key', null, '2026-06-15'), ('no time', 1, null)
    run: join items_snapshot raw.sales --on item_id=id --time sold_at
    unchanged: true
    stderr: ["warning:", "5"]
    output: |
      sale            | value
      too early       | null
      just before     | A
      on the boundary | B
      twice           | P
      twice           | P
      while gone      | null
      back again      | Q
      unknown key     | null
      no key          | null
      no time         | null
  - run: join items_snapshot sales.csv --on item_id=id --time sold_at
    output: |
      sale            | value
      on the boundary | B
      while gone      | null
  - run: join items_snapshot sales.csv --on item_id=id --time sold_at --at 1
    never: ["warning:"]
    output: |
      sale            | value
      on the boundary | A
      while gone      | P
