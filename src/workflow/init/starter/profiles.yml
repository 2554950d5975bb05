PROJECT:
  target: dev
  outputs:
    dev:
      type: duckdb
      path: warehouse.duckdb
    # For `dimsnap snapshot --target prod`:
    # prod:
    #   type: postgres
    #   host: localhost
    #   port: 5432
    #   user: snapshots
    #   password: "{{ env_var('DBT_ENV_SECRET_PASSWORD') }}"
    #   dbname: warehouse
    #   schema: snapshots
