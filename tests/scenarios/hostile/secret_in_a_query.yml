about: As in dbt, a secret variable cannot be used in a snapshot's SQL, where it would end up stored.
config: {unique_key: id, strategy: check, check_cols: all}
query: select 1 as id, '{{ env_var("DBT_ENV_SECRET_TOKEN") }}' as value
env: {DBT_ENV_SECRET_TOKEN: hunter2-very-secret}
secrets: [hunter2-very-secret]
steps:
  - exit: 2
    stderr: [DBT_ENV_SECRET_TOKEN]
