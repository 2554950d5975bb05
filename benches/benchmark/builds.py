"""Two builds of dimsnap by turns, for `--against`."""

from __future__ import annotations

import sys

from .bench import WORK, Bench, check_same, summary
from .cases import CASES, Measures
from .table import table_row
from .tools import Measure, ToolFailed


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


def compare_builds(names: list[str], ours: Bench, other: Bench, repeats: int) -> None:
    unmeasured = []
    for name in names:
        try:
            measures = by_builds(name, {"dimsnap": ours, "other build": other}, repeats)
            print(table_row(name, measures), flush=True)
        except ToolFailed as failure:
            # An older build may lack what the case uses.
            print(failure, file=sys.stderr)
            unmeasured.append(name)
    if unmeasured:
        raise SystemExit(f"not measured: {', '.join(unmeasured)}")
