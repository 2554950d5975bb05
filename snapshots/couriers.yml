snapshots:
  - name: couriers_snapshot
    relation: source('raw', 'couriers')
    config:
      unique_key: id
      strategy: check
      check_cols: ["zone_id", "transport"]
