"""The data folder, where a place's stamps outlast the process."""

import itertools
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from earth_view.runtime.callers import Visitor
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
    # The visitor of a public service who placed it. Both are empty for the operator.
    (
        "ALTER TABLE stamps ADD COLUMN visitor TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE stamps ADD COLUMN address TEXT NOT NULL DEFAULT ''",
    ),
)
_KEEP = (
    "INSERT INTO stamps VALUES (?, ?, ?, ?, ?, ?)"
    " ON CONFLICT (place, id) DO UPDATE SET stamp = excluded.stamp, ground = excluded.ground"
)


class Identity(NamedTuple):
    location: str
    """A path, a URL or a word. It does not change with the place's contents."""
    name: str
    bounds: tuple[float, float, float, float]
    ground: str
    """Changes whenever the ground may have."""


class KeptStamp(NamedTuple):
    id: str
    text: str
    is_settled: bool
    """Whether it was put on today's ground."""
    owner: Visitor


class KeptStamps:
    """A place's stamps as JSON by id. Not thread-safe, but several processes may share the file.

    Without a `folder` it lasts only as long as the process.
    """

    def __init__(self, folder: Path | None, place: Identity) -> None:
        self._ground = place.ground
        self._database = Database(folder and folder / FILE_NAME, "stamps", _MIGRATIONS)
        self._read_at = None
        self.changing = self._database.changing
        try:
            with self.changing():
                self._place = self._find(place)
        except SourceError:
            self.close()
            raise

    def close(self) -> None:
        self._database.close()

    def read(self) -> list[KeptStamp] | None:
        """The oldest first. None if no other process has written to the file since they were last read."""
        ((version,),) = self._database.execute("PRAGMA data_version")
        if version == self._read_at:
            return None
        query = "SELECT id, stamp, ground = ?, visitor, address FROM stamps WHERE place = ? ORDER BY rowid"
        rows, self._read_at = self._database.execute(query, (self._ground, self._place)), version
        return [KeptStamp(name, text, is_settled, Visitor(*owner)) for name, text, is_settled, *owner in rows]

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

    def keep(self, stamp_id: str, stamp: str, owner: Visitor) -> None:
        """One that is there already keeps its owner."""
        self._database.execute(_KEEP, (self._place, stamp_id, stamp, self._ground, *owner))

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
