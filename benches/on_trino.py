"""Times dimsnap beside dbt-trino, as whole processes, on a server that `scripts/trino` started.

Run it with the Python that has dbt-trino. It replaces the schemas `bench_*` of the catalog.
"""

from __future__ import annotations

import argparse
import importlib
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

COLUMNS = """
    n as id, format('name %s', n * 7919 % 1000003) as name,
    format('user%s@example.com', n) as email, format('city %s', n % 500) as city,
    format('status %s', (n + {day}) / 100) as status,
    substr(to_hex(md5(to_utf8(cast(n as varchar)))), 1, 20) as note,
    cast(n * 31 % 1000 as integer) as quantity, n * 17 % 100000 / 8e0 as score,
    cast(n * 13 % 1000000 * 0.01 as decimal(12, 2)) as price, n % 3 = 0 as active,
    date_add('day', n % 15000, date '1970-01-01') as born,
    date_add('second', -n, timestamp '2026-01-01 00:00:00.000000') as updated_at"""


def source(rows: int, day: int) -> str:
    """Each day, 1% of the rows change, 0.1% are new and 0.1% are gone."""
    return f"""
        create table bench_raw.items as select {COLUMNS.format(day=day)}
        from (
            select thousand * 1000 + one as n
            from unnest(sequence({day}, {day + rows // 1000 - 1})) as t (thousand)
            cross join unnest(sequence(0, 999)) as o (one)
        )"""


def write_project(folder: Path, port: int) -> None:
    server = {"type": "trino", "host": "127.0.0.1", "port": port, "user": "bench"}
    outputs = {
        tool: server | {"database": "iceberg", "schema": f"bench_{tool}"}
        for tool in ("dimsnap", "dbt")
    }
    config = {"unique_key": "id", "strategy": "check", "check_cols": "all"}
    snapshot = {"name": "history", "relation": "source('bench_raw', 'items')"}
    files = {
        "dbt_project.yml": {"name": "bench", "profile": "bench"},
        "profiles.yml": {"bench": {"target": "dbt", "outputs": outputs}},
        "snapshots/items.yml": {
            "sources": [{"name": "bench_raw", "tables": [{"name": "items"}]}],
            "snapshots": [snapshot | {"config": config | {"hard_deletes": "invalidate"}}],
        },
    }
    (folder / "snapshots").mkdir()
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("server", type=Path, help="the folder given to `scripts/trino start`")
    parser.add_argument("--bin", type=Path, required=True)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--days", type=int, default=4)
    arguments = parser.parse_args()
    port = int((arguments.server / "url").read_text().rsplit(":", 1)[1])
    client = importlib.import_module("trino.dbapi")
    cursor = client.connect("127.0.0.1", port, user="bench", catalog="iceberg").cursor()

    def query(statement: str) -> list[list[object]]:
        return list(cursor.execute(statement).fetchall())

    for schema in ("raw", "dimsnap", "dbt"):
        query(f"drop schema if exists bench_{schema} cascade")
        query(f"create schema bench_{schema}")
    tools = [("dimsnap", arguments.bin.resolve()), ("dbt", Path(sys.executable).with_name("dbt"))]
    environment = os.environ | {"TZ": "UTC", "DO_NOT_TRACK": "1"}
    with tempfile.TemporaryDirectory() as folder:
        write_project(Path(folder), port)
        for day in range(arguments.days):
            query("drop table if exists bench_raw.items")
            query(source(arguments.rows, day))
            results = []
            # Whichever goes second finds the server warmer, so they take turns at it.
            for tool, program in tools[:: -1 if day % 2 else 1]:
                started = time.perf_counter()
                command = [str(program), "snapshot", "--target", tool, "--quiet"]
                subprocess.run(command, cwd=folder, env=environment, check=True)
                print(f"day {day}, {tool}: {time.perf_counter() - started:.1f} s", flush=True)
                checksum = "checksum((id, status, dbt_valid_to is null))"
                results.append(query(f"select count(*), {checksum} from bench_{tool}.history"))
            if results[0] != results[1]:
                raise SystemExit(f"the two tables differ: {results}")


if __name__ == "__main__":
    main()
