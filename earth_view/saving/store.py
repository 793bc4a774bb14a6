"""The file in the data folder where a service's worlds outlast it."""

import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from earth_view.runtime.callers import Visitor
from earth_view.runtime.database import Database

FILE_NAME = "worlds.sqlite"
# A world's `state` is a packed world snapshot, and it `expires` at a Unix time.
_MIGRATIONS = (
    (
        "CREATE TABLE worlds (id TEXT PRIMARY KEY, visitor TEXT NOT NULL, address TEXT NOT NULL,"
        " is_shared INTEGER NOT NULL, expires REAL NOT NULL, state BLOB NOT NULL)",
        "CREATE TABLE seats (view TEXT PRIMARY KEY, world TEXT NOT NULL REFERENCES worlds ON DELETE CASCADE,"
        " player TEXT NOT NULL, visitor TEXT NOT NULL, address TEXT NOT NULL)",
        "CREATE INDEX seats_of_world ON seats (world)",
        "CREATE INDEX worlds_of_visitor ON worlds (visitor)",
        "CREATE INDEX worlds_of_address ON worlds (address)",
    ),
)
_KEEP = (
    "INSERT INTO worlds VALUES (?1, ?2, ?3, ?4, ?5, ?6)"
    " ON CONFLICT (id) DO UPDATE SET is_shared = ?4, expires = ?5, state = ?6"
)


class KeptSeat(NamedTuple):
    player: str
    visitor: Visitor


class KeptWorld(NamedTuple):
    id: str
    visitor: Visitor
    """Who made it."""
    is_shared: bool
    state: bytes
    seats: Mapping[str, KeptSeat]
    """By the ids of their views."""


class KeptSize(NamedTuple):
    world: str
    visitor: Visitor
    is_shared: bool
    size: int


class WorldStore:
    """It is for any number of threads. Without a `folder` it lasts only as long as the process."""

    def __init__(self, folder: Path | None) -> None:
        if folder:
            # Whoever reads an id from it can steer that view. Opening it names any other fault.
            with suppress(OSError):
                (folder / FILE_NAME).touch(0o600)
        self._database = Database(folder and folder / FILE_NAME, "worlds", _MIGRATIONS)
        # A commit then outlasts the process at once, and only now and then waits for the disk.
        for pragma in ("journal_mode = WAL", "synchronous = NORMAL", "foreign_keys = ON"):
            self._database.execute(f"PRAGMA {pragma}")
        self._lock = threading.Lock()

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def keep(self, world: KeptWorld, seconds: float) -> None:
        """For so long from now."""
        execute = self._database.execute
        with self._lock, self._database.changing():
            execute(_KEEP, (world.id, *world.visitor, world.is_shared, time.time() + seconds, world.state))
            known = {view for (view,) in execute("SELECT view FROM seats WHERE world = ?", (world.id,))}
            for view in known - world.seats.keys():
                execute("DELETE FROM seats WHERE view = ?", (view,))
            for view in world.seats.keys() - known:
                player, visitor = world.seats[view]
                execute("INSERT INTO seats VALUES (?, ?, ?, ?, ?)", (view, world.id, player, *visitor))

    def world_of(self, view_id: str) -> str | None:
        with self._lock:
            found = self._database.execute("SELECT world FROM seats WHERE view = ?", (view_id,))
        return found[0][0] if found else None

    def read(self, world_id: str) -> KeptWorld | None:
        execute = self._database.execute
        query = "SELECT is_shared, state, visitor, address FROM worlds WHERE id = ? AND expires > ?"
        with self._lock:
            found = execute(query, (world_id, time.time()))
            rows = execute("SELECT view, player, visitor, address FROM seats WHERE world = ?", (world_id,))
        seats = {view: KeptSeat(player, Visitor(*visitor)) for view, player, *visitor in rows}
        for is_shared, state, *visitor in found:
            return KeptWorld(world_id, Visitor(*visitor), bool(is_shared), state, seats)
        return None

    def sizes(self, visitor: Visitor) -> list[KeptSize]:
        """Of the worlds that were made by a visitor or from that address, the first to expire first."""
        query = (
            "SELECT id, is_shared, length(state), visitor, address FROM worlds"
            " WHERE (visitor = ? OR address = ?) AND expires > ? ORDER BY expires"
        )
        with self._lock:
            rows = self._database.execute(query, (*visitor, time.time()))
        return [KeptSize(name, Visitor(*maker), bool(shared), size) for name, shared, size, *maker in rows]

    def drop(self, world_id: str) -> None:
        with self._lock:
            self._database.execute("DELETE FROM worlds WHERE id = ?", (world_id,))

    def drop_expired(self) -> None:
        with self._lock:
            self._database.execute("DELETE FROM worlds WHERE expires <= ?", (time.time(),))
