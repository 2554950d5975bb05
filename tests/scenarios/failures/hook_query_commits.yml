about: A query that a hook runs cannot end the transaction.
not_on_trino: It has no transactions.
config: {unique_key: id, strategy: check, check_cols: all, post_hook: "{% do run_query('commit') %}"}
steps:
  - {now: 2026-06-01, source: "(1, 'A', null)", exit: 2, stderr: [one transaction]}
