about: Two snapshots may share neither a name nor a table.
engines: [duckdb]
config: {unique_key: id, strategy: check, check_cols: all}
steps:
  - files:
      snapshots/twin.yml: |
        snapshots:
          - name: items_snapshot
            relation: source('raw', 'items')
            config: {unique_key: id, strategy: check, check_cols: all}
    exit: 2
    stderr: [items_snapshot, snapshots/twin.yml, snapshots/items.yml]
  - files:
      snapshots/twin.yml: |
        snapshots:
          - name: twin
            relation: source('raw', 'items')
            config: {unique_key: id, strategy: check, check_cols: all, alias: items_snapshot}
    exit: 2
    stderr: [items_snapshot, twin]
