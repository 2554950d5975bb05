"""What is measured. Each case gives dimsnap's measure first, then those it is compared with."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from . import events, feed
from .bench import BASE, SNAPSHOT, WORK, Bench, Tool, check_same, checksum, project_files, summary
from .engines import execute
from .relay import delaying_relay
from .tools import Measure
from .workload import FIRST_RUN, SECOND_RUN, SOURCE, TABLE, Workload

Measures = dict[str, Measure]
MILLION = 1_000_000


def second_run(workload: Workload, bench: Bench) -> Measures:
    bench.prepare(workload)
    plain = bench.sql(workload, workload.plain_merge())
    return bench.contest(workload, bench.runners() | {"plain merge": plain})


def first_load(workload: Workload, bench: Bench) -> Measures:
    bench.prepare(workload, loaded=False)
    return bench.contest(workload, bench.runners(FIRST_RUN))


def no_change(workload: Workload, bench: Bench) -> Measures:
    bench.prepare(workload)
    engine = bench.engines[workload.engine]

    def state(address: str) -> object:
        if workload.engine == "duckdb":
            commits = execute(address, f"select count(*) from analytics._dimsnap_log_{SNAPSHOT}")
            return [commits, checksum(address, workload)]
        tables = [TABLE, f"analytics._dimsnap_log_{SNAPSHOT}"]
        writers = "select count(*), max(xmin::text::bigint), max(xmax::text::bigint) from"
        return [execute(address, f"{writers} {table}") for table in tables]

    def check_unwritten() -> None:
        check_same({name: state(engine.address(name)) for name in (BASE, WORK)})

    tools = {
        "dimsnap": run(bench),
        "comparing join": bench.sql(workload, workload.comparing_join()),
    }
    return bench.contest(workload, tools, check_unwritten)


def run(bench: Bench, *flags: str) -> Tool:
    return lambda: bench.project.dimsnap("snapshot", "--now", SECOND_RUN, *flags)


def many_snapshots(
    bench: Bench, engine: str, count: int, files: dict[str, object]
) -> Callable[[dict[str, Tool]], Measures]:
    """Prepares `count` snapshots of 1,000 rows beside `files`. Gives the contest over them."""
    workload = Workload(engine, 1000)
    names = [f"items_{number}" for number in range(count)]
    bench.prepared = None
    bench.new_project(workload, project_files(dict.fromkeys(names, workload)) | files)
    bench.engines[engine].create(WORK)
    address = bench.address(workload)
    execute(address, workload.source(1))
    bench.project.dimsnap("snapshot", "--now", FIRST_RUN)
    execute(address, workload.source(2))
    bench.keep(workload)
    everything = " union all ".join(f"select * from analytics.{name}" for name in names)
    rows = partial(checksum, address, workload, f"({everything}) as everything")
    return lambda tools: bench.contest(workload, tools, rows)


def large_project(bench: Bench) -> Measures:
    models: dict[str, object] = {}
    for number in range(2000):
        parent = f"ref('model_{number // 2}')" if number else "source('raw', 'items')"
        models[f"models/group_{number % 40}/model_{number}.sql"] = (
            f"select * from {{{{ {parent} }}}}"
        )
    contest = many_snapshots(bench, "duckdb", 100, models)
    return contest(bench.runners())


def small_snapshots(bench: Bench) -> Measures:
    contest = many_snapshots(bench, "duckdb", 50, {})
    return contest(bench.runners())


def far_away(bench: Bench) -> Measures:
    contest = many_snapshots(bench, "postgres", 20, {})
    profile = bench.engines["postgres"].profile(WORK)
    with delaying_relay(int(str(profile["port"])), 0.02) as port:
        bench.project.write(profile | {"port": port}, {})
        return contest(bench.runners())


def dbt_build(engine: str, bench: Bench) -> Measures:
    contest = many_snapshots(bench, engine, 50, {})
    tools = {"dimsnap": bench.project.dimsnap_in_dbt, "dbt": bench.project.dbt}
    for tool in tools.values():
        tool(SECOND_RUN, "parse")
    return contest({name: partial(tool, SECOND_RUN, "build") for name, tool in tools.items()})


def check_run(workload: Workload, bench: Bench) -> None:
    """Stops unless dimsnap leaves the plain merge's rows."""
    tools = {"dimsnap": run(bench), "plain merge": bench.sql(workload, workload.plain_merge())}
    replace(bench, repeats=1).contest(workload, tools)


def by_turns(workloads: dict[str, Workload], bench: Bench) -> Measures:
    """dimsnap on workloads that differ in their rows alone."""
    engine = bench.engines[workloads["dimsnap"].engine]
    states = {name: f"state_{number}" for number, name in enumerate(workloads)}
    for name, workload in workloads.items():
        bench.prepare(workload)
        check_run(workload, bench)
        engine.create(states[name], copy_of=BASE)
    runs: dict[str, list[Measure]] = {name: [] for name in workloads}
    for _ in range(bench.repeats):
        for name, state in states.items():
            engine.create(WORK, copy_of=state)
            runs[name].append(run(bench)())
    for state in states.values():
        engine.drop(state)
    return {name: summary(measures) for name, measures in runs.items()}


def lookback(bench: Bench) -> Measures:
    workload = Workload(
        "duckdb", 10 * MILLION, "timestamp", 1000, hard_deletes=False, lookback=True
    )
    bench.prepare(workload)
    check_run(workload, bench)
    return bench.contest(
        workload, {"dimsnap": run(bench), "--full-scan": run(bench, "--full-scan")}
    )


def join(bench: Bench) -> Measures:
    workload = Workload("duckdb", MILLION)
    bench.prepare(workload)
    bench.prepared = None
    bench.engines["duckdb"].create(WORK, copy_of=BASE)
    run(bench)()
    execute(
        bench.address(workload),
        f"""create table raw.facts as
        select n as fact_id, 1 + n * 7919 % {MILLION} as item_id, n % 100 as amount,
            timestamp '{FIRST_RUN}' + n % 172800 * interval '1 second' as sold_at
        from generate_series(1, {10 * MILLION}) as numbers (n)""",
    )
    bench.keep(workload)
    output = bench.folder / "joined.parquet"
    by_hand = f"""copy (
        select facts.*, case when coalesce(sold_at < dbt_valid_to, true) then v.id end as id,
            v.* exclude (id)
        from raw.facts asof left join {TABLE} as v on item_id = v.id and sold_at >= dbt_valid_from
    ) to '{output}'"""
    flags = ["--on", "item_id=id", "--time", "sold_at", "--output", str(output)]
    tools: dict[str, Tool] = {
        "dimsnap": lambda: bench.project.dimsnap("join", SNAPSHOT, "raw.facts", *flags),
        "ASOF JOIN": bench.sql(workload, by_hand),
    }
    matches = f"select count(*), sum(hash(t)) filter (id is not null) from '{output}' as t"
    return bench.contest(workload, tools, lambda: execute(":memory:", matches))


def undo(command: str, bench: Bench) -> Measures:
    """`rollback` or `diff` of the second run, straight after it."""
    workload = Workload("duckdb", 10 * MILLION)
    bench.prepare(workload)
    arguments = {
        "rollback": ["--to", "1"],
        "diff": ["1", "2", "--output", str(bench.folder / "diff.csv")],
    }

    runs: list[Measure] = []

    def after_run() -> Measure:
        runs.append(run(bench)())
        return bench.project.dimsnap(command, SNAPSHOT, *arguments[command])

    def idle() -> Measure:
        return Measure(0, 0)

    # A rollback must leave the rows of an untouched copy.
    undone = bench.contest(
        workload, {"dimsnap": after_run} | ({"idle": idle} if command == "rollback" else {})
    )
    if command == "diff":
        changes = {
            "update_before": workload.updated,
            "update_after": workload.updated,
            "insert": workload.inserted,
            "delete": workload.deleted,
        }
        counts = ", ".join(f"count(*) filter (_change = '{change}')" for change in changes)
        counted = f"select {counts} from '{bench.folder / 'diff.csv'}'"
        expect(execute(":memory:", counted), *changes.values())
    return {"dimsnap": undone["dimsnap"], "the run": summary(runs)}


def revert(strategy: str, bench: Bench) -> Measures:
    """Of the second run, after a third that has the first day's source again."""
    workload = Workload("duckdb", MILLION, strategy)
    bench.prepare(workload)
    runs: list[Measure] = []

    def after_runs() -> Measure:
        runs.append(run(bench)())
        execute(bench.address(workload), workload.source(1))
        bench.project.dimsnap("snapshot", "--now", "2026-01-03")
        return bench.project.dimsnap("revert", SNAPSHOT, "2")

    # It must leave the rows of an untouched copy.
    undone = bench.contest(workload, {"dimsnap": after_runs, "idle": lambda: Measure(0, 0)})
    return {"dimsnap": undone["dimsnap"], "the run": summary(runs)}


def spilling(bench: Bench) -> Measures:
    """Shuffled, so that the comparison is one large join. The first load has the limit too."""
    workload, limit = Workload("duckdb", 50 * MILLION, shuffled=True), ["--memory-limit", "2GB"]
    bench.prepare(workload, *limit)
    tools = {
        "dimsnap": run(bench, *limit),
        "plain merge, no limit": bench.sql(workload, workload.plain_merge()),
    }
    measures = replace(bench, repeats=1).contest(workload, tools)
    # Both would make up for rows that the first load had lost.
    loaded = f"select count(*) from {TABLE} where dbt_valid_from = '{FIRST_RUN}'"
    expect(execute(bench.address(workload), loaded), workload.rows)
    peak = max(measures["dimsnap"].peak_megabytes, bench.first_load_megabytes)
    return measures | {"dimsnap": replace(measures["dimsnap"], peak_megabytes=peak)}


def expect(rows: list[object], *counts: int) -> None:
    if rows != [counts]:
        raise SystemExit(f"expected the counts {counts}, and found {rows}")


def lake(bench: Bench) -> Measures:
    """Each turn makes the first day's table anew, outside the timed part."""
    workload = Workload("trino", MILLION)
    bench.prepared = None
    bench.new_project(workload, project_files({SNAPSHOT: workload}))
    address = bench.address(workload)
    for day in (1, 2):
        execute(address, f"{workload.source(day)}; drop table if exists raw.day_{day}")
        execute(address, f"alter table {SOURCE} rename to raw.day_{day}")

    def on_day(day: int, tool: Tool) -> Measure:
        execute(address, f"alter table raw.day_{day} rename to {SOURCE}")
        measure = tool()
        execute(address, f"alter table {SOURCE} rename to raw.day_{day}")
        return measure

    def after_first_load(tool: Tool) -> Measure:
        on_day(1, lambda: bench.project.dimsnap("snapshot", "--now", FIRST_RUN))
        return on_day(2, tool)

    # dbt-trino's clock has milliseconds and a zone, which go into the ids.
    tools = bench.runners(f"{SECOND_RUN}.000 UTC")
    turns: dict[str, Tool] = {name: partial(after_first_load, tool) for name, tool in tools.items()}
    # The first round warms the JVMs.
    replace(bench, repeats=1).contest(workload, turns)
    return bench.contest(workload, turns)


duck, postgres = partial(Workload, "duckdb"), partial(Workload, "postgres")

CASES: dict[str, Callable[[Bench], Measures]] = {
    "duckdb-1k-check": partial(second_run, duck(1000)),
    "duckdb-1m-check": partial(second_run, duck(MILLION)),
    "duckdb-join": join,
    "duckdb-1m-timestamp": partial(second_run, duck(MILLION, "timestamp")),
    "duckdb-1m-revert": partial(revert, "check"),
    "duckdb-1m-revert-timestamp": partial(revert, "timestamp"),
    "duckdb-1m-events": partial(events.first_run, "check"),
    "duckdb-1m-events-timestamp": partial(events.first_run, "timestamp"),
    "duckdb-1m-events-batch": partial(events.later_batch, "check"),
    "duckdb-1m-events-batch-timestamp": partial(events.later_batch, "timestamp"),
    "duckdb-10m-check": partial(second_run, duck(10 * MILLION)),
    "duckdb-10m-rollback": partial(undo, "rollback"),
    "duckdb-10m-diff": partial(undo, "diff"),
    "duckdb-10m-scale": partial(by_turns, {"dimsnap": duck(10 * MILLION), "1M": duck(MILLION)}),
    "duckdb-10m-shuffled": partial(second_run, duck(10 * MILLION, shuffled=True)),
    "duckdb-10m-timestamp": partial(second_run, duck(10 * MILLION, "timestamp")),
    "duckdb-10m-first-load": partial(first_load, duck(10 * MILLION)),
    "duckdb-10m-no-change": partial(no_change, duck(10 * MILLION, change_every=0)),
    "duckdb-10m-no-change-timestamp": partial(
        no_change, duck(10 * MILLION, "timestamp", change_every=0)
    ),
    "duckdb-10m-lookback": lookback,
    "duckdb-50-snapshots": small_snapshots,
    "duckdb-feed-100": partial(feed.changes, "changes", 100),
    "duckdb-feed-100-sql": partial(feed.changes, "sql", 100),
    "duckdb-feed-1000": partial(feed.changes, "changes", 1000),
    "duckdb-large-project": large_project,
    "duckdb-dbt-build": partial(dbt_build, "duckdb"),
    "duckdb-closed-rows": partial(
        by_turns, {"dimsnap": duck(MILLION, closed=10), "none closed": duck(MILLION)}
    ),
    "duckdb-200-columns": partial(second_run, duck(100_000, extra_columns=188)),
    "duckdb-composite-key": partial(second_run, duck(MILLION, composite_key=True)),
    "duckdb-all-change": partial(second_run, duck(MILLION, change_every=1)),
    "duckdb-50m-spilling": spilling,
    "postgres-1m-check": partial(second_run, postgres(MILLION)),
    "postgres-1m-scale": partial(
        by_turns, {"dimsnap": postgres(MILLION), "100k": postgres(100_000)}
    ),
    "postgres-1m-timestamp": partial(second_run, postgres(MILLION, "timestamp")),
    "postgres-1m-first-load": partial(first_load, postgres(MILLION)),
    "postgres-1m-no-change": partial(no_change, postgres(MILLION, change_every=0)),
    "postgres-1m-no-change-timestamp": partial(
        no_change, postgres(MILLION, "timestamp", change_every=0)
    ),
    "postgres-10m-check": partial(second_run, postgres(10 * MILLION)),
    "postgres-10m-timestamp": partial(second_run, postgres(10 * MILLION, "timestamp")),
    "postgres-closed-rows": partial(second_run, postgres(MILLION, closed=10)),
    "postgres-closed-rows-indexed": partial(
        second_run, postgres(MILLION, closed=10, indexed=True, fitted=True)
    ),
    "postgres-old-history": partial(
        by_turns,
        {
            "dimsnap": postgres(300_000, closed=20, fitted=True),
            "none closed": postgres(300_000, fitted=True),
        },
    ),
    "postgres-far-away": far_away,
    "postgres-200-columns": partial(second_run, postgres(100_000, extra_columns=188)),
    "postgres-composite-key": partial(second_run, postgres(MILLION, composite_key=True)),
    "postgres-all-change": partial(second_run, postgres(200_000, change_every=1)),
    "postgres-dbt-build": partial(dbt_build, "postgres"),
    "trino-1m-check": lake,
}
