"""The bundles of an unfinished bake. They are kept in SQLite, which makes them safe against a kill."""

import hashlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from terrain.errors import RefusedError

# The lock is held until the end, so that two bakes cannot write one file.
_SCHEMA = """
PRAGMA locking_mode = EXCLUSIVE;
BEGIN EXCLUSIVE;
CREATE TABLE IF NOT EXISTS recipe (key TEXT);
CREATE TABLE IF NOT EXISTS bundles (tile INTEGER PRIMARY KEY, digest BLOB, data BLOB);
COMMIT;
"""


class Journal:
    def __init__(self, path: Path, key: str) -> None:
        self._database = sqlite3.connect(path, timeout=0)
        try:
            self._claim(path, key)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._database.close()

    def add(self, tile: int, bundle: bytes) -> None:
        with self._database as database:
            database.execute(
                "INSERT INTO bundles VALUES (?,?,?)", (tile, hashlib.sha256(bundle).digest(), bundle)
            )

    def listing(self) -> Iterator[tuple[int, bytes, int]]:
        """(tile id, digest, length), in the order of the ids."""
        return self._database.execute("SELECT tile, digest, length(data) FROM bundles ORDER BY tile")

    def bundle(self, tile: int) -> bytes:
        return bytes(self._database.execute("SELECT data FROM bundles WHERE tile = ?", (tile,)).fetchone()[0])

    def _claim(self, path: Path, key: str) -> None:
        try:
            self._database.executescript(_SCHEMA)
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise RefusedError(f"another bake is writing {path}") from error
            if error.sqlite_errorcode in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
                raise RefusedError(f"{path} is damaged: delete it to start afresh") from error
            raise
        with self._database as database:
            if next(self.listing(), None) is None:
                database.execute("REPLACE INTO recipe (rowid, key) VALUES (1, ?)", (key,))
            elif database.execute("SELECT key FROM recipe").fetchone() != (key,):
                raise RefusedError(
                    f"{path} holds work from other sources, another --bbox or another version:"
                    " delete it to start afresh"
                )
