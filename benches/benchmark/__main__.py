"""Runs the chosen cases and prints a Markdown table of medians, ratios and peak memory."""

from __future__ import annotations

import argparse
import filecmp
import os
import tempfile
from contextlib import ExitStack
from fnmatch import fnmatch
from pathlib import Path

from .bench import Bench
from .builds import compare_builds
from .cases import CASES
from .engines import DuckDb, Engine, postgres_server, trino_cluster
from .table import HEADER, table_row
from .titles import titles
from .tools import Project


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
            builds = bench(options.bin, 1, False), bench(options.against, 1, False)
            compare_builds(names, *builds, options.repeats)
        else:
            only = bench(options.bin, options.repeats, not options.no_dbt)
            for name in names:
                print(table_row(name, CASES[name](only)), flush=True)


main()
