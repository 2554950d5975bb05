about: A flagged row is a deletion in every mode, dated by updated_at; a flagged new key is not written.
for_each:
  mode: [ignore, invalidate, new_record]
columns: id integer, value text, updated_at timestamp, gone boolean
config: {unique_key: id, strategy: timestamp, updated_at: updated_at, hard_deletes: $mode, meta: {dimsnap: {deleted_when: gone}}}
steps:
  - now: 2026-06-01
    source: (1, 'A', '2026-01-01', false), (2, 'A', '2026-01-01', null), (3, 'A', '2026-01-01', true)
  - now: 2026-06-02
    source: (1, 'A', '2026-02-01', true), (2, 'A', '2026-01-01', true), (3, 'A', '2026-01-01', true)
    output: |
      inserted | updated | deleted
      0 | 0 | 2
  - now: 2026-06-03
    unchanged: true
  - now: 2026-06-04
    source: (1, 'B', '2026-03-01', false), (2, 'A', '2026-01-01', true)
    rows:
      ignore, invalidate: |
        1 | A | 2026-01-01 | 2026-02-01
        1 | B | 2026-03-01 | null
        2 | A | 2026-01-01 | 2026-06-02
      new_record: |
        1 | A | 2026-01-01 | 2026-02-01
        1 | A | 2026-02-01 | 2026-03-01
        1 | B | 2026-03-01 | null
        2 | A | 2026-01-01 | 2026-06-02
        2 | A | 2026-06-02 | null
