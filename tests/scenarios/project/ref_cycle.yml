about: Snapshots that ref each other are refused by name.
engines: [duckdb]
files:
  snapshots/cycle.yml: |
    snapshots:
      - name: chicken
        relation: ref('egg')
        config: {unique_key: id, strategy: check, check_cols: all}
      - name: egg
        relation: ref('chicken')
        config: {unique_key: id, strategy: check, check_cols: all}
steps:
  - exit: 2
    stderr: [chicken, egg, cycle]
