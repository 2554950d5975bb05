"""Running and timing one tool on one database."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import yaml

from .engines import execute

#: dbt has no --now, so its clock is overridden.
CLOCK = "{%% macro snapshot_get_time() %%} timestamp '%s' {%% endmacro %%}\n"
DBT = str(Path(sys.executable).with_name("dbt"))
PACKAGES = str(Path(__file__).resolve().parents[2] / "python")


@dataclass(frozen=True)
class Measure:
    seconds: float
    peak_megabytes: float


class ToolFailed(SystemExit):
    pass


def measure(command: list[str], folder: Path, **variables: str) -> tuple[Measure, str]:
    """Wall time and peak resident memory of a whole process, and what it printed."""
    environment = os.environ | {"TZ": "UTC", "DO_NOT_TRACK": "1"} | variables
    with tempfile.TemporaryFile("w+") as output, tempfile.NamedTemporaryFile("r") as memory:
        # A child of this process would inherit its peak, so `time` starts the tool.
        timed = ["time", "--format=%M", f"--output={memory.name}", *command]
        started = time.perf_counter()
        done = subprocess.run(
            timed, cwd=folder, env=environment, stdout=output, stderr=output, check=False
        )
        seconds = time.perf_counter() - started
        output.seek(0)
        if done.returncode != 0:
            raise ToolFailed(f"{' '.join(command[:3])} failed:\n{output.read()[-3000:]}")
        return Measure(seconds, int(memory.read()) / 1024), output.read()


def run_sql(address: str, statements: str) -> Measure:
    """The time from connecting to disconnecting: the interpreter's start-up is left out."""
    command = [sys.executable, "-m", __name__, address, statements]
    whole, printed = measure(command, Path(__file__).parent.parent)
    return Measure(float(printed.split()[-1]), whole.peak_megabytes)


@dataclass(frozen=True)
class Project:
    """One project, written twice since only dbt's copy may have the clock macro."""

    folder: Path
    dimsnap_binary: str

    def write(self, profile: dict[str, object], files: dict[str, object]) -> None:
        outputs = {"dev": profile | {"schema": "analytics", "threads": 1}}
        files = files | {
            "dbt_project.yml": {"name": "benchmark", "profile": "benchmark"},
            "profiles.yml": {"benchmark": {"target": "dev", "outputs": outputs}},
        }
        for tool in ("dimsnap", "dbt"):
            for name, content in files.items():
                path = self.folder / tool / name
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(content if isinstance(content, str) else yaml.safe_dump(content))

    def dimsnap(self, *arguments: str) -> Measure:
        return measure([self.dimsnap_binary, *arguments], self.folder / "dimsnap")[0]

    def dbt(self, now: str, command: str = "snapshot") -> Measure:
        clock = self.folder / "dbt" / "macros" / "clock.sql"
        clock.parent.mkdir(exist_ok=True)
        clock.write_text(CLOCK % now)
        return measure([DBT, command], clock.parent.parent)[0]

    def dimsnap_in_dbt(self, now: str, command: str) -> Measure:
        """With the Python package of this checkout."""
        self.dimsnap("init", "--dbt")
        folder = self.folder / "dimsnap"
        (folder / "macros" / "clock.sql").write_text(CLOCK % now)
        variables = {"DIMSNAP_BIN": self.dimsnap_binary, "PYTHONPATH": PACKAGES}
        return measure([DBT, command], folder, **variables)[0]


if __name__ == "__main__":
    began = time.perf_counter()
    execute(sys.argv[1], sys.argv[2])
    print(time.perf_counter() - began)
