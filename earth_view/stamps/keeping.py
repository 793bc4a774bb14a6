"""The data folder, where a place's stamps outlast the process."""

import itertools
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from earth_view.runtime.database import Database
from terrain.errors import SourceError

FILE_NAME = "earth-view.sqlite"
_MIGRATIONS = (
    (
        "CREATE TABLE places (id INTEGER PRIMARY KEY, location TEXT UNIQUE NOT NULL, name TEXT NOT NULL,"
        " bounds TEXT NOT NULL, last_stamp INTEGER NOT NULL DEFAULT 0)",
        "CREATE TABLE stamps (place INTEGER NOT NULL REFERENCES places, id TEXT NOT NULL,"
        " stamp TEXT NOT NULL, ground TEXT NOT NULL, UNIQUE (place, id))",
    ),
)
_KEEP = (
    "INSERT INTO stamps VALUES (?, ?, ?, ?)"
    " ON CONFLICT (place, id) DO UPDATE SET stamp = excluded.stamp, ground = excluded.ground"
)


class Identity(NamedTuple):
    location: str
    """A path, a URL or a word. It does not change with the place's contents."""
    name: str
    bounds: tuple[float, float, float, float]
    ground: str
    """Changes whenever the ground may have."""


class KeptStamps:
    """A place's stamps as JSON by id. Not thread-safe, but several processes may share the file.

    Without a `folder` it lasts only as long as the process.
    """

    def __init__(self, folder: Path | None, place: Identity) -> None:
        self._ground = place.ground
        self._database = Database(folder and folder / FILE_NAME, "stamps", _MIGRATIONS)
        self.changing = self._database.changing
        try:
            with self.changing():
                self._place = self._find(place)
        except SourceError:
            self.close()
            raise

    def close(self) -> None:
        self._database.close()

    def read(self) -> list[tuple[str, bool]]:
        """The oldest first, each with whether it was put on today's ground."""
        query = "SELECT stamp, ground = ? FROM stamps WHERE place = ? ORDER BY rowid"
        return self._database.execute(query, (self._ground, self._place))

    def has(self, stamp_id: str) -> bool:
        query = "SELECT 1 FROM stamps WHERE place = ? AND id = ?"
        return bool(self._database.execute(query, (self._place, stamp_id)))

    def skip_to(self, number: int) -> None:
        """New ids are to come after this one."""
        query = "UPDATE places SET last_stamp = max(last_stamp, ?) WHERE id = ?"
        self._database.execute(query, (number, self._place))

    def new_id(self) -> str:
        """None is given twice, so the id of a stamp that was removed never names another."""
        query = "SELECT last_stamp FROM places WHERE id = ?"
        numbers = itertools.count(self._database.execute(query, (self._place,))[0][0] + 1)
        self.skip_to(number := next(x for x in numbers if not self.has(f"stamp-{x}")))
        return f"stamp-{number}"

    def keep(self, stamp_id: str, stamp: str) -> None:
        self._database.execute(_KEEP, (self._place, stamp_id, stamp, self._ground))

    def drop(self, stamp_ids: Iterable[str]) -> None:
        for stamp_id in stamp_ids:
            self._database.execute("DELETE FROM stamps WHERE place = ? AND id = ?", (self._place, stamp_id))

    def _find(self, place: Identity) -> int:
        """By its location. A place that has been moved is known by its bounds."""
        location = place.location.encode(errors="backslashreplace").decode()
        name = place.name.encode(errors="replace").decode()
        bounds = ",".join(f"{x:.4f}" for x in place.bounds)
        known = self._database.execute("SELECT id, location, bounds FROM places ORDER BY id DESC")
        same = (number for number, where, _ in known if where == location)
        moved = (number for number, where, spans in known if spans == bounds and _is_gone(where))
        number = next(same, None) or next(moved, None)
        query = (
            "INSERT INTO places (id, location, name, bounds) VALUES (?1, ?2, ?3, ?4)"
            " ON CONFLICT (id) DO UPDATE SET location = ?2, name = ?3, bounds = ?4"
        )
        self._database.execute(query, (number, location, name, bounds))
        return int(number or self._database.execute("SELECT last_insert_rowid()")[0][0])


def _is_gone(location: str) -> bool:
    return Path(location).is_absolute() and not Path(location).exists()
