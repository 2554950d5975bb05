"""Prepared states, and contests between tools that each start from a copy of one."""

from __future__ import annotations

import statistics
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from .engines import Engine, execute
from .tools import Measure, Project, run_sql
from .workload import FIRST_RUN, META_COLUMNS, SECOND_RUN, TABLE, Workload

#: The prepared database, and the copy that a tool works on.
BASE, WORK = "base", "work"
SNAPSHOT = "items_snapshot"

Tool = Callable[[], Measure]


def project_files(snapshots: dict[str, Workload]) -> dict[str, object]:
    entries = [
        {"name": name, "relation": "source('raw', 'items')", "config": workload.config()}
        for name, workload in snapshots.items()
    ]
    return {
        "snapshots/sources.yml": {"sources": [{"name": "raw", "tables": [{"name": "items"}]}]},
        "snapshots/items.yml": {"snapshots": entries},
    }


def checksum(address: str, workload: Workload, table: str = TABLE) -> object:
    """The number of rows and a sum of their hashes, over every column."""
    row = f"row({', '.join([*workload.values('false'), *META_COLUMNS])})"
    if workload.engine == "trino":
        return execute(address, f"select count(*), checksum({row}) from {table}")
    hashed = f"hash({row})" if workload.engine == "duckdb" else f"hashtextextended({row}::text, 0)"
    return execute(address, f"select count(*), sum({hashed}) from {table}")


def summary(runs: list[Measure]) -> Measure:
    return Measure(
        statistics.median(run.seconds for run in runs), max(run.peak_megabytes for run in runs)
    )


def check_same(results: Mapping[str, object]) -> None:
    if len(set(map(str, results.values()))) > 1:
        raise SystemExit(f"the tools left different rows: {results}")


@dataclass
class Bench:
    engines: dict[str, Engine]
    folder: Path
    repeats: int
    with_dbt: bool
    project: Project
    #: Leaves the other tools out of a contest.
    alone: bool = False
    #: What dimsnap left in each contest.
    results: list[object] = field(default_factory=list)
    prepared: tuple[Workload, bool] | None = None
    #: The peak of the run that made the prepared history.
    first_load_megabytes: float = 0

    def new_project(self, workload: Workload, files: dict[str, object]) -> None:
        self.project = replace(self.project, folder=Path(tempfile.mkdtemp(dir=self.folder)))
        self.project.write(self.engines[workload.engine].profile(WORK), files)

    def address(self, workload: Workload) -> str:
        return self.engines[workload.engine].address(WORK)

    def keep(self, workload: Workload) -> None:
        """Makes the working database the state that tools start from."""
        self.engines[workload.engine].settle(WORK)
        self.engines[workload.engine].create(BASE, copy_of=WORK)

    def prepare(self, workload: Workload, *flags: str, loaded: bool = True) -> None:
        """Day 1's source; or, if `loaded`, its history beside day 2's source."""
        if self.prepared == (workload, loaded):
            return
        self.prepared = None
        self.new_project(workload, project_files({SNAPSHOT: workload}))
        self.engines[workload.engine].create(WORK)
        execute(self.address(workload), workload.source(1))
        if loaded:
            first_load = self.project.dimsnap("snapshot", "--now", FIRST_RUN, *flags)
            self.first_load_megabytes = first_load.peak_megabytes
            if workload.closed:
                execute(self.address(workload), workload.old_history())
                self.project.dimsnap("snapshot", "--now", FIRST_RUN)
            if workload.indexed:
                execute(self.address(workload), workload.indexes())
            execute(self.address(workload), workload.source(2))
        self.keep(workload)
        self.prepared = (workload, loaded)

    def runners(self, now: str = SECOND_RUN) -> dict[str, Tool]:
        """dimsnap and dbt, each to run the project's snapshots once."""
        tools: dict[str, Tool] = {"dimsnap": lambda: self.project.dimsnap("snapshot", "--now", now)}
        if self.with_dbt:
            # As in daily use, dbt has its parse cache.
            self.project.dbt(now, "parse")
            tools["dbt"] = self.unguarded(lambda: self.project.dbt(now))
        return tools

    def sql(self, workload: Workload, statements: str) -> Tool:
        return self.unguarded(lambda: run_sql(self.address(workload), statements))

    def unguarded(self, tool: Tool) -> Tool:
        """Another tool gets the table without the trigger of `protect`, and with its indexes."""

        def run() -> Measure:
            if self.prepared and self.prepared[0].fitted:
                execute(self.address(self.prepared[0]), f"drop trigger _dimsnap_protect on {TABLE}")
            return tool()

        return run

    def contest(
        self, workload: Workload, tools: dict[str, Tool], result: Callable[[], object] | None = None
    ) -> dict[str, Measure]:
        """Each tool's median. They take turns, and must all leave the same result."""
        tools = {name: tool for name, tool in tools.items() if name == "dimsnap" or not self.alone}
        measures: dict[str, list[Measure]] = {name: [] for name in tools}
        results = {}
        for _ in range(self.repeats):
            for name, tool in tools.items():
                self.engines[workload.engine].create(WORK, copy_of=BASE)
                measures[name].append(tool())
                if name not in results:
                    results[name] = (
                        result() if result else checksum(self.address(workload), workload)
                    )
        check_same(results)
        self.results.append(results["dimsnap"])
        return {name: summary(runs) for name, runs in measures.items()}
