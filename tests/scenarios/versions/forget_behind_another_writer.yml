about: A key is erased even from the journal of commits that another writer has cut off.
not_on_trino: The command is refused.
columns: id text, value text
config: {unique_key: id, strategy: check, check_cols: all}
secrets: [private-b]
steps:
  - {now: 2026-06-01, source: "('k', 'A'), ('other', 'A')"}
  - {now: 2026-06-02, source: "('k', 'private-b'), ('other', 'A')", run: snapshot --branch trial}
  - {now: 2026-06-02}
  - {run: tag create items_snapshot copied --copy}
  - {run: rollback items_snapshot --to 1}
  - run: forget items_snapshot --key id=k --yes
    sql: update analytics.items_snapshot set dbt_valid_to = '2026-06-05' where id = 'other'
    rows: other | A | 2026-06-01 | 2026-06-05
  - {run: verify}
