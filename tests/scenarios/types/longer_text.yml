about: A varchar grows, and no text is cut to fit.
engines: [postgres]
columns: id integer, value varchar(3)
config: {unique_key: id, strategy: check, check_cols: all}
steps:
  - {now: 2026-06-01, source: "(1, 'abc')"}
  - now: 2026-06-02
    columns: id integer, value varchar(10)
    source: (1, 'abcdef')
    types: {value: character varying(10)}
    rows: |
      1 | abc    | 2026-06-01 | 2026-06-02
      1 | abcdef | 2026-06-02 | null
