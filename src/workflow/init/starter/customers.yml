# Run `dimsnap snapshot`, change a plan in data/customers.csv, run it again, and then
# `dimsnap history customers_snapshot --key id=1`.
snapshots:
  - name: customers_snapshot
    relation: source('files', 'customers')
    config:
      unique_key: id
      strategy: check
      check_cols: all
      hard_deletes: invalidate

sources:
  - name: files
    tables:
      - name: customers
        config:
          meta:
            external_location: data/customers.csv
