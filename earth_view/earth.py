"""`Earth`: an open place, with its tiles, queries and views."""

import logging
import os
import sqlite3
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import pyproj
from numpy.typing import ArrayLike

from earth_view.catalogue import core_catalogue
from earth_view.geography import Geography
from earth_view.models import Home, NearestLane, ViewRequest, parse
from earth_view.place import Place
from earth_view.practice import PRACTICE, practice_folder
from earth_view.queries import GroundSample, WaterSample
from earth_view.resources import PACKAGE, ROOT, cache_folder, cache_key
from earth_view.search import Search, SearchResult
from earth_view.tiles.sources import Sources
from earth_view.tiles.store import TileStore
from earth_view.tiles.surveys import home_point
from earth_view.tiles.workers import Workers
from earth_view.view import View
from sim.world import World
from terrain.errors import SourceError
from terrain.frame import Frame
from terrain.indexing import build_index
from terrain.mercator import to_degrees

log = logging.getLogger(__name__)


class Earth:
    """Open one with `Earth.open`, and close it, or use it in a `with` block, to end its workers."""

    def __init__(self, place: Place, cache: Path, workers: int | None) -> None:
        self.name = place.name
        self.attribution = list(place.attribution)
        index_path = ensure_index(place, cache)
        sources = Sources(place, index_path)
        try:
            footprint = sources.dem.footprint
            self.has_sea = sources.index.has_sea
            longitude, latitude = to_degrees(home_point(sources)).tolist()
        finally:
            sources.index.close()
        self.home = place.home or Home(latitude=latitude, longitude=longitude)
        """Where a view starts unless it is told otherwise."""
        self._workers = Workers(place, index_path, workers)
        key = cache_key(place.fingerprint, ROOT / "terrain", ROOT / "water", PACKAGE / "tiles")
        self.geography = Geography(footprint, self._workers, TileStore(self._workers, cache / f"tiles-{key}"))
        self.catalogue = core_catalogue()
        self._search = Search(place.osm_files, cache, place.fingerprint, bounds=self.bounds)

    @classmethod
    def open(
        cls,
        place: str | os.PathLike[str],
        *,
        cache: str | os.PathLike[str] | None = None,
        bathymetry: Sequence[str | os.PathLike[str]] | str | os.PathLike[str] = (),
        workers: int | None = None,
    ) -> Self:
        """Open a folder of elevation and OpenStreetMap files, or `"practice"`."""
        cache_path = cache_folder(cache)
        folder = practice_folder(cache_path) if place == PRACTICE else Path(place).expanduser()
        beds = [bathymetry] if isinstance(bathymetry, str | os.PathLike) else bathymetry
        return cls(Place.from_folder(folder, [Path(path).expanduser() for path in beds]), cache_path, workers)

    def close(self) -> None:
        self._workers.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """West, south, east and north, in degrees."""
        return self.geography.bounds

    def search(self, text: str) -> list[SearchResult]:
        """Positions for a name, coordinates or a link to a map, the best first."""
        return self._search.find(text)

    def ground_height(
        self, *, latitude: ArrayLike, longitude: ArrayLike, below: ArrayLike | None = None, wait: bool = True
    ) -> Any:
        """The height of the top surface, or of the highest at or under `below`. NaN where unloaded."""
        return self.ground_at(latitude=latitude, longitude=longitude, below=below, wait=wait).height

    def ground_at(
        self, *, latitude: ArrayLike, longitude: ArrayLike, below: ArrayLike | None = None, wait: bool = True
    ) -> GroundSample:
        """`ground_height` with the kind of surface."""
        return GroundSample(
            *self.geography.queries.sample(latitude, longitude, below, layers=True, wait=wait)
        )

    def water_at(self, *, latitude: ArrayLike, longitude: ArrayLike, wait: bool = True) -> WaterSample:
        return WaterSample(*self.geography.queries.sample(latitude, longitude, None, layers=False, wait=wait))

    def nearest_lane(self, *, latitude: float, longitude: float, heading: float = 0.0) -> NearestLane:
        """The nearest car lane outside tunnels. `heading` picks the way along a single-track road."""
        start = parse(Home, {"latitude": latitude, "longitude": longitude, "heading": heading})
        lane = self.geography.nearest_lane(start)
        found_longitude, found_latitude = to_degrees(lane.point).tolist()
        return NearestLane(
            latitude=found_latitude,
            longitude=found_longitude,
            heading=lane.heading,
            height=self.ground_height(
                latitude=found_latitude, longitude=found_longitude, below=lane.height + 1
            ),
            width=lane.width,
            way_id=lane.way_id,
            distance=pyproj.Geod(ellps="WGS84").inv(longitude, latitude, found_longitude, found_latitude)[2],
        )

    def view(
        self,
        *,
        latitude: float | None = None,
        longitude: float | None = None,
        heading: float | None = None,
        water: Any = None,
        wind: tuple[float, float] | None = None,
    ) -> View:
        """A world of its own, on a manual clock. `water` is `{"waves": [...], "current": (east, south)}`."""
        fields = {
            "latitude": latitude,
            "longitude": longitude,
            "heading": heading,
            "water": water,
            "wind": wind,
        }
        given = {name: value for name, value in fields.items() if value is not None}
        return self.create_view(parse(ViewRequest, {**given, "clock": "manual"}))

    def warm_up(self) -> None:
        """Compile the kernels and start the workers now, so that no later request has to wait for that."""
        log.info("Preparing the solvers")
        latitude, longitude = self.home.latitude, self.home.longitude
        self.ground_height(latitude=latitude, longitude=longitude, wait=False)
        world = World(Frame(latitude=latitude, longitude=longitude), self.geography.new_terrain()[0])
        for vehicle_type in self.catalogue.types.values():
            world.spawn(vehicle_type.spec, (0.0, 0.0, 0.0), 0.0)
        world.advance(1, pause=True)
        world.reanchor(0.0, 0.0)
        self.view().set_mode("fly")

    def create_view(self, request: ViewRequest) -> View:
        return View(self.geography, self.catalogue, request.resolve(self.home), request)


def ensure_index(place: Place, cache: Path) -> Path:
    path = cache / f"index-{cache_key(place.fingerprint, ROOT / 'terrain')}.sqlite"
    if not path.exists():
        try:
            build_index(place.osm_files, path)
        except (OSError, sqlite3.Error) as error:
            raise SourceError(f"cannot write the map's index to the cache at {cache}: {error}") from error
    return path
