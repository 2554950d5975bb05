about: A mistake in a snapshot's config names the file, the setting and the likely fix.
for_each:
  mistake:
    check_col: "unique_key: id, strategy: check, check_col: [value]"
    strategy: "unique_key: id, strategy: chek, check_cols: all"
    no_key: "strategy: check, check_cols: all"
    no_updated_at: "unique_key: id, strategy: timestamp"
    empty_check_cols: "unique_key: id, strategy: check, check_cols: []"
    hard_deletes: "unique_key: id, strategy: check, check_cols: all, hard_deletes: invalidated"
    both_delete_settings: "unique_key: id, strategy: check, check_cols: all, hard_deletes: ignore, invalidate_hard_deletes: true"
    unknown_setting: "unique_key: id, strategy: check, check_cols: all, meta: {dimsnap: {on_duplicat: latest}}"
    unknown_value: "unique_key: id, strategy: timestamp, updated_at: updated_at, meta: {dimsnap: {on_late: fial}}"
    nothing_to_order_by: "unique_key: id, strategy: check, check_cols: all, meta: {dimsnap: {on_duplicate: latest}}"
    negative_limit: "unique_key: id, strategy: check, check_cols: all, meta: {dimsnap: {max_deleted: -1}}"
    zone: "unique_key: id, strategy: check, check_cols: all, meta: {dimsnap: {timezone: Europe/Berlinn}}"
    lookback_with_deletes: "unique_key: id, strategy: timestamp, updated_at: updated_at, hard_deletes: invalidate, meta: {dimsnap: {lookback: 3d}}"
    duration: "unique_key: id, strategy: check, check_cols: all, meta: {dimsnap: {retention: {max_age: soon}}}"
engines: [duckdb]
files:
  models/sources.yml: "sources: [{name: raw, tables: [{name: items}]}]"
  snapshots/items.yml: |
    snapshots:
      - name: items_snapshot
        relation: source('raw', 'items')
        config: {$mistake}
steps:
  - exit: 2
    stderr:
      check_col: ["snapshots/items.yml:4", check_cols]
      strategy: ["snapshots/items.yml:4", chek, check]
      no_key: [snapshots/items.yml, unique_key]
      no_updated_at: [snapshots/items.yml, updated_at]
      empty_check_cols: ["snapshots/items.yml:4", check_cols]
      hard_deletes: ["snapshots/items.yml:4", invalidated, hard_deletes]
      both_delete_settings: [snapshots/items.yml, invalidate_hard_deletes]
      unknown_setting: ["snapshots/items.yml:4", on_duplicate]
      unknown_value: ["snapshots/items.yml:4", fial, fail]
      nothing_to_order_by: [snapshots/items.yml, order_by]
      negative_limit: ["snapshots/items.yml:4", max_deleted]
      zone: ["snapshots/items.yml:4", Europe/Berlinn]
      lookback_with_deletes: [snapshots/items.yml, lookback, hard_deletes]
      duration: ["snapshots/items.yml:4", soon]
