about: YAML that is malformed, or that expands without end, is refused with its file.
engines: [duckdb]
steps:
  - files:
      snapshots/items.yml: "snapshots:\n  - name: items_snapshot\n   relation: [\n"
    exit: 2
    stderr: ["snapshots/items.yml:3"]
  - files:
      snapshots/items.yml: "snapshots: 7\n"
    exit: 2
    stderr: [snapshots/items.yml]
  - files:
      snapshots/items.yml: |
        a: &a [x, x, x, x, x, x, x, x, x, x]
        b: &b [*a, *a, *a, *a, *a, *a, *a, *a, *a, *a]
        c: &c [*b, *b, *b, *b, *b, *b, *b, *b, *b, *b]
        d: &d [*c, *c, *c, *c, *c, *c, *c, *c, *c, *c]
        e: &e [*d, *d, *d, *d, *d, *d, *d, *d, *d, *d]
        f: &f [*e, *e, *e, *e, *e, *e, *e, *e, *e, *e]
        g: &g [*f, *f, *f, *f, *f, *f, *f, *f, *f, *f]
        h: &h [*g, *g, *g, *g, *g, *g, *g, *g, *g, *g]
        snapshots: [*h, *h, *h, *h, *h, *h, *h, *h, *h, *h]
    exit: 2
    stderr: [snapshots/items.yml]
