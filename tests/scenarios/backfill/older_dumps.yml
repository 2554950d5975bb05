about: Older dumps go in front of the history, merging with the first version where they equal it.
columns: id integer, value text
config: {unique_key: id, strategy: check, check_cols: all, hard_deletes: invalidate}
files:
  items_2026-01-01.csv: "id,value\n1,same\n2,oldest\n3,gone early\n6,same\n"
  items_2026-02-01.csv: "id,value\n1,same\n2,older\n4,gone later\n"
steps:
  - {now: 2026-06-01, source: "(1, 'same'), (2, 'A'), (5, 'new'), (6, 'same')"}
  - {now: 2026-06-02, source: "(1, 'B'), (2, 'A'), (5, 'new'), (6, 'same')"}
  - run: backfill items_snapshot items_2026-01-01.csv items_2026-02-01.csv
    rows: |
      1 | same       | 2026-01-01 | 2026-06-02
      1 | B          | 2026-06-02 | null
      2 | oldest     | 2026-01-01 | 2026-02-01
      2 | older      | 2026-02-01 | 2026-06-01
      2 | A          | 2026-06-01 | null
      3 | gone early | 2026-01-01 | 2026-02-01
      4 | gone later | 2026-02-01 | 2026-06-01
      5 | new        | 2026-06-01 | null
      6 | same       | 2026-01-01 | 2026-02-01
      6 | same       | 2026-06-01 | null
  - {run: backfill items_snapshot items_2026-01-01.csv items_2026-02-01.csv, unchanged: true}
  - {now: 2026-06-03, unchanged: true}
  - {run: verify}
  - run: rollback items_snapshot --to 1
    rows: |
      1 | same | 2026-06-01 | null
      2 | A    | 2026-06-01 | null
      5 | new  | 2026-06-01 | null
      6 | same | 2026-06-01 | null
