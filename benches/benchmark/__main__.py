"""Runs the chosen cases and prints a Markdown table of medians, ratios and peak memory."""

from __future__ import annotations

import argparse
import filecmp
import os
import sys
import tempfile
from contextlib import ExitStack
from fnmatch import fnmatch
from pathlib import Path

from .bench import WORK, Bench, check_same, summary
from .cases import CASES, Measures
from .engines import DuckDb, Engine, postgres_server, trino_cluster
from .titles import titles
from .tools import Measure, Project, ToolFailed

HEADER = """\
| Engine | Job | dimsnap, s | MB | dbt, s | MB | Times faster | Compared with | s | dimsnap takes |
|---|---|--:|--:|--:|--:|--:|---|--:|--:|"""
OTHER_BUILD = "other build"


def table_row(name: str, measures: Measures) -> str:
    ours, dbt = measures.pop("dimsnap"), measures.pop("dbt", None)
    cells = [*titles(name), f"{ours.seconds:.2f}", f"{ours.peak_megabytes:.0f}"]
    if dbt:
        cells += [f"{dbt.seconds:.1f}", f"{dbt.peak_megabytes:.0f}"]
        cells.append(f"{dbt.seconds / ours.seconds:.1f}")
    cells += [""] * (7 - len(cells))
    for label, other in measures.items():
        cells += [label, f"{other.seconds:.2f}", f"{ours.seconds / other.seconds:.2f}x"]
    return f"| {' | '.join(cells + [''] * (10 - len(cells)))} |"


def by_builds(name: str, benches: dict[str, Bench], repeats: int) -> Measures:
    """Builds take turns, each on a history that it wrote itself, and must leave the same result."""
    runs: dict[str, list[Measure]] = {build: [] for build in benches}
    for turn in range(repeats):
        # Neither is always first.
        for build in sorted(benches, reverse=turn % 2 == 1):
            bench = benches[build]
            bench.results.clear()
            runs[build].append(CASES[name](bench)["dimsnap"])
            # A server would tidy it while the other build is timed.
            bench.engines[name.split("-")[0]].drop(WORK)
        check_same({build: bench.results for build, bench in benches.items()})
    return {build: summary(measures) for build, measures in runs.items()}


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="scripts/benchmark",
        description=__doc__,
        epilog="\n".join(f"{name:34}{titles(name)[1]}" for name in CASES),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "cases",
        nargs="*",
        default=["duckdb-*", "postgres-*"],
        help="patterns of the names below. Default: all but Trino's",
    )
    parser.add_argument("--bin", required=True, help="the dimsnap binary")
    parser.add_argument("--postgres-bin", type=Path, required=True, help="the folder of initdb")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument(
        "--no-dbt", action="store_true", help="leave out dbt, and the checks against its rows"
    )
    parser.add_argument(
        "--against", type=Path, metavar="BINARY", help="compare with another build of dimsnap"
    )
    options = parser.parse_args()
    names = [name for name in CASES if any(fnmatch(name, pattern) for pattern in options.cases)]
    if not names or options.repeats < 1:
        parser.error("nothing to run: check the patterns and --repeats")
    if (other := options.against) and (not other.is_file() or filecmp.cmp(other, options.bin)):
        parser.error("--against needs a copy of another build, outside the folder of this one")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="dimsnap-benchmark-")))
        shared: dict[str, Engine] = {}
        if any(name.startswith("trino") for name in names):
            shared["trino"] = stack.enter_context(trino_cluster(folder / "trino"))

        def bench(binary: str, repeats: int, with_dbt: bool) -> Bench:
            own = Path(tempfile.mkdtemp(dir=folder))
            engines = shared | {"duckdb": DuckDb(own)}
            if any(name.startswith("postgres") for name in names):
                engines["postgres"] = stack.enter_context(postgres_server(options.postgres_bin))
            project = Project(own, os.path.abspath(binary))
            return Bench(engines, own, repeats, with_dbt, project, alone=bool(options.against))

        print(HEADER, flush=True)
        if options.against:
            binaries = {"dimsnap": options.bin, OTHER_BUILD: options.against}
            benches = {build: bench(binary, 1, False) for build, binary in binaries.items()}
            unmeasured = []
            for name in names:
                try:
                    print(table_row(name, by_builds(name, benches, options.repeats)), flush=True)
                except ToolFailed as failure:
                    # An older build may lack what the case uses.
                    print(failure, file=sys.stderr)
                    unmeasured.append(name)
            if unmeasured:
                raise SystemExit(f"not measured: {', '.join(unmeasured)}")
        else:
            only = bench(options.bin, options.repeats, not options.no_dbt)
            for name in names:
                print(table_row(name, CASES[name](only)), flush=True)


main()
