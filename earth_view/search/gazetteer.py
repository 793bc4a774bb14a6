"""A place's own names, in an SQLite file that is written on the first use."""

import json
import logging
import math
import sqlite3
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from earth_view.runtime.processes import start_pool
from earth_view.runtime.resources import cache_key
from earth_view.search import addresses
from earth_view.search.entries import Bounds, NameEntry, entries_of
from earth_view.search.kinds import PATH, SETTLEMENTS, STREET, TERRITORIES
from earth_view.search.labels import GROUPS, Label
from earth_view.search.reader import read_names
from earth_view.search.results import SearchResult
from earth_view.search.settlements import METRES_PER_DEGREE
from earth_view.search.spelling import fold, spellings
from terrain.caching.scratch import scratch_folder
from terrain.errors import SourceError
from terrain.geodesy.frame import Position
from terrain.sources.versions import FileVersion

log = logging.getLogger(__name__)

# Map files, or what gives the entries that were once made of them.
Names = Sequence[Path] | Callable[[], Iterable[NameEntry]]
_Scored = list[tuple[SearchResult, float]]

# The key covers this package's code. Raise this for a change outside it, such as in `spelling`.
FORMAT_VERSION = 1
_SCHEMA = """
PRAGMA journal_mode = OFF;
CREATE TABLE entries (id INTEGER PRIMARY KEY, prominence REAL, latitude REAL, longitude REAL, result TEXT);
CREATE VIRTUAL TABLE forms USING fts5(form, near, around, entry UNINDEXED, tokenize = ascii);
CREATE VIRTUAL TABLE streets USING fts5(
    form, around UNINDEXED, name UNINDEXED, near UNINDEXED, entry UNINDEXED, tokenize = ascii
);
CREATE TABLE houses (
    entry INTEGER, digits INTEGER, number TEXT, north INTEGER, east INTEGER,
    PRIMARY KEY (entry, digits, number, north, east)
) WITHOUT ROWID;
CREATE TABLE labels (latitude REAL, longitude REAL, prominence REAL, label TEXT);
CREATE INDEX labels_by_position ON labels (latitude, longitude);
"""
# The match adds to a prominence of 0 to 100. A whole name beats everything, and "Street, Town" comes next,
# the more so the earlier that town is among those around.
# The other bonuses are small enough for "Vad" to find a town before a street.
_QUERY = """
SELECT result, prominence + nearness(latitude, longitude) + max(CASE
    WHEN form = :text THEN 200
    WHEN :text IN (form || ' ' || near, near || ' ' || form) THEN 100
    WHEN instr(:text, form || ' ') = 1
        THEN 50 + ifnull(40.0 / instr(around, substr(:text, length(form) + 2)), 0)
    WHEN instr(form, :text) = 1 THEN 30
    WHEN instr(form, ' ' || :text) THEN 20
    ELSE 0 END) AS score
FROM forms JOIN entries ON id = entry WHERE forms MATCH :words GROUP BY id
ORDER BY score DESC, min(length(form)), id LIMIT :limit
"""
# For a name that is followed by what no entry holds, such as its country.
_NAME_QUERY = """
SELECT result, prominence + nearness(latitude, longitude) + :bonus
    + max(ifnull(40.0 / instr(around, :where), 0)) AS score
FROM forms JOIN entries ON id = entry WHERE forms MATCH :phrase AND form = :name GROUP BY id
ORDER BY score DESC, id LIMIT :limit
"""
# Small enough for "Town, Street" to find the street before the town.
_QUALIFIED = 15
_WHOLE_NAME = 200
# What is left of an address without its house number and its postcode.
_ADDRESSED = STREET.label, PATH.label, "square", *SETTLEMENTS
_HOUSES_QUERY = """
SELECT number, north / 1e7, east / 1e7, form, around, name, near
FROM streets CROSS JOIN houses USING (entry) WHERE streets MATCH :street AND digits = :digits
"""
# What lies at the given position gains this much, and half of it so many metres away. That orders things
# of one sort, and puts no shop before a town.
_NEARNESS, _NEAR = 14.0, 2000.0
# In metres. A house and each shop in it may all have its address.
_SAME_HOUSE = 100.0
_LABELS_QUERY = """
SELECT label FROM labels WHERE latitude BETWEEN :south AND :north AND longitude BETWEEN :west AND :east
ORDER BY prominence DESC LIMIT 3000
"""
# Map files of more bytes than this are read in another process, since a thread would delay the solvers.
_QUICKLY_READ = 4 * 2**20


def entries_in(osm_files: Sequence[Path], bounds: Bounds, cache: Path) -> Iterable[NameEntry]:
    return entries_of((thing for file in osm_files for thing in read_names(file, cache)), bounds)


class Gazetteer:
    def __init__(self, names: Names, cache: Path, fingerprint: str, bounds: Bounds) -> None:
        self._names = names
        self._bounds = bounds
        self._versions = [] if callable(names) else [FileVersion.of(x) for x in names if x.exists()]
        key = cache_key(f"{fingerprint} {bounds}", Path(__file__).parent)
        self._path = cache / f"names-{FORMAT_VERSION}-{key}.sqlite"
        self._lock = threading.Lock()
        self._reader: Any = None

    def find(self, text: str, limit: int, near: Position | None = None) -> list[SearchResult]:
        """Names and addresses. For a house that the map lacks, its street is given."""
        if not fold(text) or not self._names:
            return []
        found = self._names_like(text, limit, near) + self._houses(text, limit, near)
        is_settled = any(score >= _WHOLE_NAME for _, score in found)
        if not is_settled and any(map(str.isdigit, text)) and (street := addresses.without_numbers(text)):
            named = self._names_like(street, limit, near)
            found += [x for x in named if x[0].kind in _ADDRESSED]
        return list(dict.fromkeys(result for result, _ in sorted(found, key=lambda x: -x[1])))[:limit]

    def labels(self, bounds: Bounds) -> list[Label]:
        sides = dict(zip(("west", "south", "east", "north"), bounds, strict=True))
        return [Label(*json.loads(x)) for (x,) in self._rows(_LABELS_QUERY, sides)] if self._names else []

    def close(self) -> None:
        if reader := self._reader:
            reader.shutdown(wait=False, kill_workers=True)

    def _names_like(self, text: str, limit: int, near: Position | None) -> _Scored:
        """Each word must begin a word of the name or of a settlement nearby, and one of the name.

        A whole name also matches with anything after a comma, and a settlement's with any word after it.
        So does any other of several words, if nothing else is found.
        """

        def scored(query: str, **values: object) -> _Scored:
            rows = self._rows(query, values | {"limit": limit}, near)
            return [(SearchResult.model_validate_json(x), score) for x, score in rows]

        def named(name: str, where: str, bonus: float) -> _Scored:
            return scored(_NAME_QUERY, phrase=f'form:"{name}"', name=name, where=where, bonus=bonus)

        # Folding leaves no quote, so no text is read as FTS syntax.
        words = [f'"{word}"*' for word in dict.fromkeys(fold(text).split())]
        found = scored(_QUERY, words=" AND ".join([f"form:({' OR '.join(words)})", *words]), text=fold(text))
        name, *rest = parts = [part for part in map(fold, text.split(",")) if part]
        if rest:
            found += named(name, rest[0], _QUALIFIED)
            # A town's own country is no likelier to be meant than the town.
            found = [(x, 0.0 if x.kind in TERRITORIES and fold(x.name) in parts[1:] else s) for x, s in found]
        elif " " in name:
            name, _, last = name.rpartition(" ")
            is_last_resort = " " in name and not found
            found += [x for x in named(name, last, 0) if is_last_resort or x[0].kind in SETTLEMENTS]
        return found

    def _houses(self, text: str, limit: int, near: Position | None) -> _Scored:
        def houses(street: str, digits: int) -> Iterable[addresses.House]:
            return map(addresses.House._make, self._rows(_HOUSES_QUERY, {"street": street, "digits": digits}))

        matches = addresses.match_address(text, houses)
        scores = [x.score + _nearness(near, x.house.latitude, x.house.longitude) for x in matches]
        found: _Scored = []
        for score, (house, name, *_) in sorted(zip(scores, matches, strict=True), key=lambda x: -x[0]):
            at = Position(house.latitude, house.longitude)
            twins = (x for x, _ in found if fold(x.name) == fold(name))
            if all(_metres(at, x.latitude, x.longitude) > _SAME_HOUSE for x in twins):
                found.append(
                    (SearchResult(name=name, **at._asdict(), kind="address", near=house.town), score)
                )
            if len(found) == limit:
                break
        return found

    def _rows(self, query: str, parameters: Mapping[str, object], near: Position | None = None) -> list[Any]:
        try:
            with self._lock:
                try:
                    return self._query(query, parameters, near)
                except sqlite3.DatabaseError:
                    # The file is absent or damaged.
                    self._index()
                    return self._query(query, parameters, near)
        except (OSError, sqlite3.Error, BrokenExecutor) as error:
            raise SourceError(f"cannot keep the map's names in {self._path.parent}: {error}") from error

    def _query(self, query: str, parameters: Mapping[str, object], near: Position | None) -> list[Any]:
        with closing(sqlite3.connect(f"{self._path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            database.create_function("nearness", 2, partial(_nearness, near), deterministic=True)
            return database.execute(query, parameters).fetchall()

    def _index(self) -> None:
        log.info("Indexing the map's names")
        job = self._path, self._names, self._bounds, self._versions
        if sum(version.size for version in self._versions) <= _QUICKLY_READ:
            _write(*job)
            return
        with start_pool(1) as self._reader:
            self._reader.submit(_write, *job).result()


def _nearness(near: Position | None, latitude: float, longitude: float) -> float:
    return _NEARNESS / (1 + _metres(near, latitude, longitude) / _NEAR) if near else 0.0


def _metres(start: Position, latitude: float, longitude: float) -> float:
    east = ((longitude - start.longitude + 180) % 360 - 180) * math.cos(math.radians(latitude))
    return math.hypot(east, latitude - start.latitude) * METRES_PER_DEGREE


def _write(path: Path, names: Names, bounds: Bounds, versions: Sequence[FileVersion]) -> None:
    """The file appears only once it is whole, and only if the map files have not changed."""
    with scratch_folder(path.parent) as scratch:
        entries = names() if callable(names) else entries_in(names, bounds, scratch)
        unfinished = scratch / "names.sqlite"
        with closing(sqlite3.connect(unfinished)) as database, database:
            database.executescript(_SCHEMA)
            for number, entry in enumerate(entries):
                (_insert_houses if entry.houses else _insert_name)(database, number, entry)
        for version in versions:
            version.check()
        unfinished.replace(path)


def _insert_name(database: sqlite3.Connection, number: int, entry: NameEntry) -> None:
    result, prominence = entry.result, entry.prominence
    row = number, prominence, result.latitude, result.longitude, result.model_dump_json(exclude_none=True)
    database.execute("INSERT INTO entries VALUES (?,?,?,?,?)", row)
    where = fold(result.near or ""), fold(" ".join(entry.around))
    forms = {*entry.forms, *map(addresses.shortened, entry.forms if result.kind == STREET.label else ())}
    database.executemany("INSERT INTO forms VALUES (?,?,?,?)", [(x, *where, number) for x in sorted(forms)])
    if result.kind in GROUPS:
        label = Label(prominence=prominence, **result.model_dump(exclude={"near"}))
        spot = label.latitude, label.longitude, prominence, json.dumps(label)
        database.execute("INSERT INTO labels VALUES (?,?,?,?)", spot)


def _insert_houses(database: sqlite3.Connection, number: int, entry: NameEntry) -> None:
    around = " ".join(form for town in entry.around for form in sorted(spellings(town)))
    forms = sorted({*entry.forms, *map(addresses.shortened, entry.forms)})
    rows = [(form, around, entry.result.name, entry.result.near, number) for form in forms]
    database.executemany("INSERT INTO streets VALUES (?,?,?,?,?)", rows)
    houses = (
        (number, digits, tag, round(latitude * 1e7), round(longitude * 1e7))
        for tag, latitude, longitude in entry.houses
        for digits in addresses.numbers_in(tag).values()
    )
    database.executemany("INSERT OR IGNORE INTO houses VALUES (?,?,?,?,?)", houses)
