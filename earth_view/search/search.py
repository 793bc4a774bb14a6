"""`Search`: coordinates, then the place's own names, then a geocoder."""

import logging
from collections.abc import Sequence
from pathlib import Path

import mercantile
import pyproj

from earth_view.models import Point
from earth_view.search.coordinates import looks_like_position, parse_coordinates, readings_of
from earth_view.search.gazetteer import Gazetteer, Names
from earth_view.search.labels import ZOOMS, Label, choose_labels
from earth_view.search.links import read_link
from earth_view.search.photon import ask_photon
from earth_view.search.results import SearchResult
from earth_view.search.spelling import fold
from earth_view.search.vector_labels import vector_labels
from sim.parsing import parse
from terrain.errors import InvalidInputError, NotFoundError, SourceError
from terrain.sources.remote.fetch import Fetcher
from terrain.sources.remote.tilesets import TileSet

log = logging.getLogger(__name__)

# From each source, so that many streets of a name cannot crowd out the city of that name.
_MOST_OWN, _MOST_GEOCODED = 10, 5
# In characters. Links to Google Maps run to about a thousand.
_LONGEST_TEXT, _LONGEST_NAME = 4000, 200
# In metres. The centres that different records give for one town lie this far apart.
_SAME_PLACE = 3000.0
_GEOD = pyproj.Geod(ellps="WGS84")


class Search:
    """Finds positions by name, by address, by coordinates or by a link to a map. `Earth.search` uses one.

    It reads the names when one is first asked for. Threads may share it. Close it when you are done.

    Args:
        names: The paths of OpenStreetMap files whose names it finds. There may be none.
        cache: The folder in which it keeps its index of those names.
        fingerprint: Any text that changes when the files do, so that the index is made again.
        bounds: West, south, east and north, in degrees. The files' names outside it are left out.
        fetcher: Makes the HTTP requests of `geocoder` and `map_tiles`, which both need one.
        geocoder: The URL of a Photon server to ask as well, such as `earth_view.search.PHOTON`.
        map_tiles: Vector tile sets, whose names `labels` gives too.
    """

    def __init__(
        self,
        names: Names,
        cache: Path,
        fingerprint: str,
        *,
        bounds: tuple[float, float, float, float],
        fetcher: Fetcher | None = None,
        geocoder: str | None = None,
        map_tiles: Sequence[TileSet] = (),
    ) -> None:
        if geocoder and not fetcher:
            raise InvalidInputError("geocoder: needs a fetcher")
        if map_tiles and not fetcher:
            raise InvalidInputError("map_tiles: needs a fetcher")
        self._map_tiles = map_tiles
        self._gazetteer = Gazetteer(names, cache, fingerprint, bounds)
        self._fetcher = fetcher
        self._geocoder = geocoder

    def find(
        self, text: str, *, latitude: float | None = None, longitude: float | None = None
    ) -> list[SearchResult]:
        """Return the positions that a name, an address, coordinates or a link may mean, the best first.

        Of equally good results in the map files, those near `latitude` and `longitude` come first. That
        position is never sent to the geocoder.

        Raises:
            InvalidInputError: The text is empty, too long, or a position that cannot be read.
            SourceError: A map file cannot be read, or the geocoder fails and nothing else was found.
        """
        near = None
        if latitude is not None or longitude is not None:
            given = {"latitude": latitude, "longitude": longitude}
            near = parse(Point, {name: x for name, x in given.items() if x is not None}).position
        subject = _subject_of(text)
        if isinstance(subject, Point):
            points = [subject] if read_link(text.strip()) else readings_of(text, subject)
            return [
                SearchResult(
                    name=f"{x.latitude:.5f}, {x.longitude:.5f}", kind="coordinates", **x.model_dump()
                )
                for x in points
            ]
        own = self._gazetteer.find(subject, _MOST_OWN, near)
        # Where somebody is, or means to go, is not sent to a server.
        if looks_like_position(subject):
            if not own:
                raise InvalidInputError(
                    "this looks like a position, in a notation that is not read: give only its latitude"
                    " and longitude, such as 47.45, 11.71"
                )
            return own
        if not (self._geocoder and self._fetcher and fold(subject)):
            return own
        try:
            geocoded = ask_photon(self._fetcher, self._geocoder, subject)
        except SourceError as error:
            if not own:
                raise
            log.warning("Search gives only this place's names, since %s", error)
            return own
        others: list[SearchResult] = []
        for result in geocoded:
            if not any(_are_same(result, known) for known in own + others):
                others.append(result)
        return own + others[:_MOST_GEOCODED]

    def labels(self, z: int, x: int, y: int) -> list[Label]:
        """Return the foremost settlements, waters, islands, peaks and airfields of a Web-Mercator tile.

        Raises `NotFoundError` for a zoom that has no names, and `InvalidInputError` for a tile off the map.
        """
        if z not in ZOOMS:
            raise NotFoundError(f"z: names tiles run from zoom {ZOOMS[0]} to {ZOOMS[-1]}, not {z}")
        if not (0 <= x < 2**z and 0 <= y < 2**z):
            raise InvalidInputError(f"x and y: should be from 0 to {2**z - 1} at zoom {z}")
        tile = mercantile.Tile(x, y, z)
        labels = self._gazetteer.labels(mercantile.bounds(tile))
        if self._fetcher:
            labels += [x for tiles in self._map_tiles for x in vector_labels(tiles, self._fetcher, tile)]
        return choose_labels(labels, tile)

    def close(self) -> None:
        """Close the index of names."""
        self._gazetteer.close()


def _subject_of(text: str) -> Point | str:
    text = " ".join(text.split())
    if not 0 < len(text) <= _LONGEST_TEXT:
        raise InvalidInputError(f"a search should have from 1 to {_LONGEST_TEXT} characters, not {len(text)}")
    subject = read_link(text) or parse_coordinates(text) or text
    if isinstance(subject, str) and len(subject) > _LONGEST_NAME:
        raise InvalidInputError(f"a name should have at most {_LONGEST_NAME} characters, not {len(subject)}")
    return subject


def _are_same(one: SearchResult, other: SearchResult) -> bool:
    distance: float = _GEOD.inv(one.longitude, one.latitude, other.longitude, other.latitude)[2]
    # A house's number may come before or after its street.
    return sorted(fold(one.name).split()) == sorted(fold(other.name).split()) and distance < _SAME_PLACE
