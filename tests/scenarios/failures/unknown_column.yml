about: A column that the source lacks is named with its setting, the file and the likely fix.
for_each:
  setting:
    check_cols: "unique_key: id, strategy: check, check_cols: [transprot]"
    unique_key: "unique_key: transprot, strategy: check, check_cols: all"
    updated_at: "unique_key: id, strategy: timestamp, updated_at: transprot"
    check_exclude_cols: "unique_key: id, strategy: check, check_cols: all, meta: {dimsnap: {check_exclude_cols: [transprot]}}"
columns: id integer, transport text
config: {$setting}
steps:
  - now: 2026-06-01
    source: (1, 'A')
    exit: 1
    stderr:
      check_cols: [check_cols, transprot, transport, snapshots/items.yml]
      unique_key: [unique_key, transprot, transport, snapshots/items.yml]
      updated_at: [updated_at, transprot, transport, snapshots/items.yml]
      check_exclude_cols: [check_exclude_cols, transprot, transport, snapshots/items.yml]
