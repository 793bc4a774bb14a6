"""The disk cache: one SQLite file, which is what makes it safe between processes and against a kill."""

import sqlite3
import threading
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from terrain.caching.cache_warnings import warn_of_cache
from terrain.caching.scratch import remove_abandoned_scratch, remove_if_unused

Result = TypeVar("Result")

DEFAULT_LIMIT = 2 * 2**30
_FILE = "tiles-1.sqlite"
# Eviction frees this share of the limit, so that it is seldom needed.
_EVICTED_SHARE = 0.1
# An entry's last use is written down only once it is this many seconds old.
_TOUCH_AFTER = 600.0
_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, used REAL, size INTEGER, crc INTEGER, data BLOB);
CREATE INDEX IF NOT EXISTS by_use ON entries (used, size);
"""


class DiskCache:
    """Bytes by key, of which the least recently used go first. One that cannot be used acts as empty."""

    def __init__(self, folder: Path, limit: int = DEFAULT_LIMIT) -> None:
        self.folder = folder
        self._limit = limit
        self._lock = threading.Lock()
        self._database: sqlite3.Connection | None = None

    def __reduce__(self) -> tuple[type["DiskCache"], tuple[Path, int]]:
        return DiskCache, (self.folder, self._limit)

    def get(self, key: str) -> bytes | None:
        def read(database: sqlite3.Connection) -> bytes | None:
            row = database.execute("SELECT data, used, crc FROM entries WHERE key = ?", (key,)).fetchone()
            if row and not (isinstance(row[0], bytes) and zlib.crc32(row[0]) == row[2]):
                warn_of_cache(self.folder, "an entry is damaged, and is made again")
                return None
            if row and time.time() - row[1] > _TOUCH_AFTER:
                database.execute("UPDATE entries SET used = ? WHERE key = ?", (time.time(), key))
            return bytes(row[0]) if row else None

        return self._attempt(read)

    def put(self, key: str, data: bytes) -> None:
        def write(database: sqlite3.Connection) -> None:
            entry = key, time.time(), len(data), zlib.crc32(data), data
            database.execute("REPLACE INTO entries VALUES (?,?,?,?,?)", entry)
            self._evict(database)

        self._attempt(write)

    def trim(self) -> None:
        """Bring the folder within the limit. Indexes that are not in use may keep half of that."""
        remove_abandoned_scratch(self.folder)
        indexes = self._indexes()
        total = sum(size for _, size, _ in indexes)
        for _, size, path in sorted(indexes):
            if total > self._limit / 2 and remove_if_unused(path):
                total -= size

        def shrink(database: sqlite3.Connection) -> None:
            self._evict(database)
            database.commit()
            if _bytes(database, "page_count") > (1 + _EVICTED_SHARE) * self._room():
                database.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE);")

        if (self.folder / _FILE).exists():
            self._attempt(shrink)

    def close(self) -> None:
        with self._lock:
            if self._database:
                self._database.close()
            self._database = None

    def _indexes(self) -> list[tuple[float, int, Path]]:
        """The last use, size and path of each."""
        found = []
        for path in (*self.folder.glob("index-*.sqlite"), *self.folder.glob("names-*.sqlite")):
            # Another process may be removing it.
            with suppress(OSError):
                found.append((path.stat().st_mtime, path.stat().st_size, path))
        return found

    def _room(self) -> float:
        """For entries. They have some however large the indexes in use are."""
        return max(self._limit - sum(size for _, size, _ in self._indexes()), self._limit / 2)

    def _evict(self, database: sqlite3.Connection) -> None:
        used = _bytes(database, "page_count") - _bytes(database, "freelist_count")
        if used > self._limit / 2 and used > (room := self._room()):
            database.execute(
                "DELETE FROM entries WHERE rowid IN (SELECT id FROM"
                " (SELECT rowid AS id, sum(size) OVER (ORDER BY used, rowid) - size AS older"
                " FROM entries) WHERE older < ?)",
                (used - (1 - _EVICTED_SHARE) * room,),
            )

    def _attempt(self, action: Callable[[sqlite3.Connection], Result]) -> Result | None:
        with self._lock:
            try:
                with self._connect() as database:
                    return action(database)
            except sqlite3.Error as error:
                warn_of_cache(self.folder, f"going on without it: {error}")
                return None

    def _connect(self) -> sqlite3.Connection:
        if self._database is None:
            database = sqlite3.connect(self.folder / _FILE, timeout=30, check_same_thread=False)
            for attempts_left in reversed(range(50)):
                try:
                    database.executescript(_SCHEMA)
                    break
                except sqlite3.OperationalError as error:
                    # The change to WAL does not wait for another process that is making it too.
                    if not attempts_left or error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                        raise
                    time.sleep(0.05)
            self._database = database
        return self._database


def _bytes(database: sqlite3.Connection, count: str) -> int:
    pages, size = (database.execute(f"PRAGMA {name}").fetchone()[0] for name in (count, "page_size"))
    return int(pages * size)
