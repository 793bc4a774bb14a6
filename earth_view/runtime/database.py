"""A SQLite file in the data folder, with a version. Several processes may share one."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from terrain.errors import SourceError


class Database:
    """It is not thread-safe. Without a `path` it lasts only as long as the process."""

    def __init__(self, path: Path | None, contents: str, migrations: Sequence[Sequence[str]]) -> None:
        """Each migration takes the file from one version to the next, so their number is today's version."""
        self._path, self._contents = path or ":memory:", contents
        with self._naming_errors():
            if path:
                path.parent.mkdir(parents=True, exist_ok=True)
            self._connection = sqlite3.connect(
                self._path, timeout=30, isolation_level=None, check_same_thread=False
            )
        try:
            with self.changing():
                self._migrate(migrations)
        except SourceError:
            self.close()
            raise

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def changing(self) -> Iterator[None]:
        """All that is done within is on disk afterwards, or none of it."""
        with self._naming_errors(), self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield

    def execute(self, statement: str, values: Sequence[object] = ()) -> list[Any]:
        """Return its rows."""
        with self._naming_errors():
            return self._connection.execute(statement, values).fetchall()

    def _migrate(self, migrations: Sequence[Sequence[str]]) -> None:
        ((version,),) = self.execute("PRAGMA user_version")
        if version > len(migrations):
            raise SourceError(
                f"{self._path} is of version {version}, and this earth-view reads up to version"
                f" {len(migrations)}: upgrade earth-view"
            )
        for number, statements in enumerate(migrations[version:], version + 1):
            for statement in (*statements, f"PRAGMA user_version = {number}"):
                self.execute(statement)

    @contextmanager
    def _naming_errors(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            cause = getattr(error, "strerror", None) or error
            raise SourceError(f"cannot keep {self._contents} in {self._path}: {cause}") from error
