"""A place's own names, in an SQLite file that is written on the first use."""

import json
import logging
import sqlite3
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

from earth_view.runtime.processes import start_pool
from earth_view.runtime.resources import cache_key
from earth_view.search.entries import Bounds, NameEntry, entries_of
from earth_view.search.kinds import SETTLEMENTS, TERRITORIES
from earth_view.search.labels import GROUPS, Label
from earth_view.search.reader import read_names
from earth_view.search.results import SearchResult
from earth_view.search.spelling import fold
from terrain.caching.scratch import scratch_folder
from terrain.errors import SourceError
from terrain.sources.versions import FileVersion

log = logging.getLogger(__name__)

# Map files, or what gives the entries that were once made of them.
Names = Sequence[Path] | Callable[[], Iterable[NameEntry]]

# The key covers this package's code. Raise this for a change outside it, such as in `spelling`.
FORMAT_VERSION = 1
_SCHEMA = """
PRAGMA journal_mode = OFF;
CREATE TABLE entries (id INTEGER PRIMARY KEY, prominence REAL, result TEXT);
CREATE VIRTUAL TABLE forms USING fts5(form, near, around, entry UNINDEXED, tokenize = ascii);
CREATE TABLE labels (latitude REAL, longitude REAL, prominence REAL, label TEXT);
CREATE INDEX labels_by_position ON labels (latitude, longitude);
"""
# The match adds to a prominence of 0 to 100. A whole name beats everything, and "Street, Town" comes next,
# the more so the earlier that town is among those around.
# The other bonuses are small enough for "Vad" to find a town before a street.
_QUERY = """
SELECT result, prominence + max(CASE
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
SELECT result, prominence + :bonus + max(ifnull(40.0 / instr(around, :where), 0)) AS score
FROM forms JOIN entries ON id = entry WHERE forms MATCH :phrase AND form = :name GROUP BY id
ORDER BY score DESC, id LIMIT :limit
"""
# Small enough for "Town, Street" to find the street before the town.
_QUALIFIED = 15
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

    def find(self, text: str, limit: int) -> list[SearchResult]:
        """Each word must begin a word of the name or of a settlement nearby, and one of the name.

        A whole name also matches with anything after a comma, and a settlement's with any word after it.
        """
        folded = fold(text)
        if not folded or not self._names:
            return []
        # Folding leaves no quote, so no text is read as FTS syntax.
        words = [f'"{word}"*' for word in dict.fromkeys(folded.split())]
        match = " AND ".join([f"form:({' OR '.join(words)})", *words])
        found = self._scored(_QUERY, {"words": match, "text": folded, "limit": limit})
        name, *rest = parts = [part for part in map(fold, text.split(",")) if part]
        if rest:
            found += self._named(name, rest[0], _QUALIFIED, limit)
            # A town's own country is no likelier to be meant than the town.
            found = [(x, 0.0 if x.kind in TERRITORIES and fold(x.name) in parts[1:] else s) for x, s in found]
        elif " " in name:
            name, _, last = name.rpartition(" ")
            found += [x for x in self._named(name, last, 0, limit) if x[0].kind in SETTLEMENTS]
        return list(dict.fromkeys(result for result, _ in sorted(found, key=lambda x: -x[1])))[:limit]

    def labels(self, bounds: Bounds) -> list[Label]:
        sides = dict(zip(("west", "south", "east", "north"), bounds, strict=True))
        return [Label(*json.loads(x)) for (x,) in self._rows(_LABELS_QUERY, sides)] if self._names else []

    def close(self) -> None:
        if reader := self._reader:
            reader.shutdown(wait=False, kill_workers=True)

    def _named(self, name: str, where: str, bonus: float, limit: int) -> list[tuple[SearchResult, float]]:
        values = {"phrase": f'form:"{name}"', "name": name, "where": where, "bonus": bonus, "limit": limit}
        return self._scored(_NAME_QUERY, values)

    def _scored(self, query: str, parameters: Mapping[str, object]) -> list[tuple[SearchResult, float]]:
        return [(SearchResult.model_validate_json(x), score) for x, score in self._rows(query, parameters)]

    def _rows(self, query: str, parameters: Mapping[str, object]) -> list[Any]:
        try:
            with self._lock:
                try:
                    return self._query(query, parameters)
                except sqlite3.DatabaseError:
                    # The file is absent or damaged.
                    self._index()
                    return self._query(query, parameters)
        except (OSError, sqlite3.Error, BrokenExecutor) as error:
            raise SourceError(f"cannot keep the map's names in {self._path.parent}: {error}") from error

    def _query(self, query: str, parameters: Mapping[str, object]) -> list[Any]:
        with closing(sqlite3.connect(f"{self._path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            return database.execute(query, parameters).fetchall()

    def _index(self) -> None:
        log.info("Indexing the map's names")
        job = self._path, self._names, self._bounds, self._versions
        if sum(version.size for version in self._versions) <= _QUICKLY_READ:
            _write(*job)
            return
        with start_pool(1) as self._reader:
            self._reader.submit(_write, *job).result()


def _write(path: Path, names: Names, bounds: Bounds, versions: Sequence[FileVersion]) -> None:
    """The file appears only once it is whole, and only if the map files have not changed."""
    with scratch_folder(path.parent) as scratch:
        entries = names() if callable(names) else entries_in(names, bounds, scratch)
        partial = scratch / "names.sqlite"
        with closing(sqlite3.connect(partial)) as database, database:
            database.executescript(_SCHEMA)
            for number, (result, forms, prominence, around) in enumerate(entries):
                row = number, prominence, result.model_dump_json()
                database.execute("INSERT INTO entries VALUES (?,?,?)", row)
                where = fold(result.near or ""), fold(" ".join(around))
                rows = [(form, *where, number) for form in sorted(forms)]
                database.executemany("INSERT INTO forms VALUES (?,?,?,?)", rows)
                if result.kind in GROUPS:
                    label = Label(prominence=prominence, **result.model_dump(exclude={"near"}))
                    spot = label.latitude, label.longitude, prominence, json.dumps(label)
                    database.execute("INSERT INTO labels VALUES (?,?,?,?)", spot)
        for version in versions:
            version.check()
        partial.replace(path)
