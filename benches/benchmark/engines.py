"""Databases that can be copied, so that every tool starts from the same state."""

from __future__ import annotations

import os
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Protocol

import duckdb
import psycopg2
import trino


class Engine(Protocol):
    def address(self, name: str) -> str: ...

    def profile(self, name: str) -> dict[str, object]: ...

    def create(self, name: str, copy_of: str | None = None) -> None: ...

    def drop(self, name: str) -> None: ...

    def settle(self, name: str) -> None:
        """Finishes the upkeep that would have happened between two nightly runs."""


def execute(address: str, statements: str) -> list[Any]:
    """Runs statements as one transaction, if the engine has any, and gives the last one's rows."""
    if address.startswith("http://"):
        with trino.dbapi.Connection(address, user="benchmark", catalog="iceberg") as lake:
            results = [lake.cursor().execute(part).fetchall() for part in statements.split(";")]
            return list(results[-1])
    if not address.startswith("postgresql://"):
        with duckdb.connect(address) as duck:
            duck.execute("set TimeZone = 'UTC'; begin")
            rows = duck.execute(statements).fetchall()
            duck.execute("commit")
            return rows
    with closing(psycopg2.connect(address)) as connection:
        connection.autocommit = True
        cursor = connection.cursor()
        # The settings that dimsnap gives its own connection.
        cursor.execute("set work_mem = '256MB'; set temp_buffers = '256MB'; set jit = off")
        cursor.execute(statements)
        return cursor.fetchall() if cursor.description else []


class DuckDb:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def address(self, name: str) -> str:
        return str(self.folder / f"{name}.duckdb")

    def profile(self, name: str) -> dict[str, object]:
        return {"type": "duckdb", "path": self.address(name)}

    def create(self, name: str, copy_of: str | None = None) -> None:
        self.drop(name)
        if copy_of:
            shutil.copyfile(self.address(copy_of), self.address(name))
            os.sync()

    def drop(self, name: str) -> None:
        for suffix in ("", ".wal"):
            Path(self.address(name) + suffix).unlink(missing_ok=True)

    def settle(self, name: str) -> None:
        with duckdb.connect(self.address(name)) as duck:
            duck.execute("checkpoint")


class Postgres:
    def __init__(self, port: int) -> None:
        self.port = port

    def address(self, name: str) -> str:
        return f"postgresql://postgres@127.0.0.1:{self.port}/{name}"

    def profile(self, name: str) -> dict[str, object]:
        server: dict[str, object] = {"type": "postgres", "host": "127.0.0.1", "port": self.port}
        return server | {"user": "postgres", "password": "", "dbname": name}

    def create(self, name: str, copy_of: str | None = None) -> None:
        self.drop(name)
        copy = f"template {copy_of} strategy file_copy" if copy_of else ""
        execute(self.address("postgres"), f"create database {name} {copy}")
        os.sync()

    def drop(self, name: str) -> None:
        execute(self.address("postgres"), f"drop database if exists {name} with (force)")

    def settle(self, name: str) -> None:
        execute(self.address(name), "vacuum analyze")


class Trino:
    """Has one catalog. A copied Iceberg table would lose its snapshots, so nothing is copied."""

    def __init__(self, url: str) -> None:
        self.url = url

    def address(self, name: str) -> str:
        return self.url

    def profile(self, name: str) -> dict[str, object]:
        port = int(self.url.rsplit(":", 1)[1])
        server: dict[str, object] = {"type": "trino", "host": "127.0.0.1", "port": port}
        return server | {"user": "benchmark", "database": "iceberg"}

    def create(self, name: str, copy_of: str | None = None) -> None:
        self.drop(name)

    def drop(self, name: str) -> None:
        execute(self.url, "drop schema if exists analytics cascade")

    def settle(self, name: str) -> None:
        pass


@contextmanager
def trino_cluster(folder: Path) -> Iterator[Trino]:
    """A coordinator and a separate worker on loopback."""
    script = Path(__file__).parents[2] / "scripts" / "trino"
    environment = {"DIMSNAP_TRINO_JVM": "-Xmx6G"} | os.environ
    try:
        start = [str(script), "start", str(folder), "--worker"]
        subprocess.run(start, check=True, env=environment, stdout=subprocess.DEVNULL)
        yield Trino((folder / "url").read_text().strip())
    finally:
        subprocess.run([script, "stop", folder], check=True)


@contextmanager
def postgres_server(programs: Path) -> Iterator[Postgres]:
    """A throwaway server on loopback, with the default settings."""
    with closing(socket.create_server(("127.0.0.1", 0))) as probe:
        port = probe.getsockname()[1]
    # PostgreSQL refuses to run as root.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="dimsnap-benchmark-") as folder:
        if user:
            shutil.chown(folder, user)

        def run(program: str, *arguments: str) -> None:
            command = [str(programs / program), "-D", f"{folder}/data", *arguments]
            subprocess.run(command, check=True, user=user, cwd=folder, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C")
        options = f"-p {port} -k {folder} -c listen_addresses=127.0.0.1 -c timezone=UTC"
        run("pg_ctl", "-o", options, "-l", f"{folder}/log", "-w", "start")
        try:
            yield Postgres(port)
        finally:
            run("pg_ctl", "-m", "immediate", "stop")
