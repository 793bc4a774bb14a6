"""`Earth`: an open place, with its tiles, queries and views."""

import logging
import os
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, Literal, Self

import pyproj
import shapely
from numpy.typing import ArrayLike

from earth_view.catalogue import core_catalogue
from earth_view.geography import Geography
from earth_view.models import Home, NearestLane, ViewRequest, parse
from earth_view.place import Choices, Location, Place, find_place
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
from terrain.arrays import Geometry
from terrain.elevation.dem import mosaics_of
from terrain.errors import SourceError
from terrain.frame import Frame
from terrain.indexing import build_index, check_overlap
from terrain.mercator import to_degrees, to_map
from terrain.osm.index import FeatureIndex
from terrain.remote.cache import DEFAULT_LIMIT, DiskCache
from terrain.remote.fetch import Fetcher, is_url

log = logging.getLogger(__name__)


class Earth:
    """Open one with `Earth.open`, and close it, or use it in a `with` block, to end its workers."""

    def __init__(self, place: Place, workers: int | None = None) -> None:
        self.name = place.name
        self.attribution = list(place.attribution)
        self.notice: str | None = None
        """Something that the page should tell each visitor."""
        self._place = place
        index_path = ensure_index(place)
        with closing(FeatureIndex.open(index_path)) as index:
            sources = Sources.open(place, index)
            footprint, self.has_sea = sources.dem.footprint, sources.index.has_sea
            check_overlap(index, footprint)
            longitude, latitude = to_degrees(home_point(index, _home_area(place, footprint))).tolist()
        self.home = place.home or Home(latitude=latitude, longitude=longitude)
        """Where a view starts unless it is told otherwise."""
        self._workers = Workers(place, index_path, workers)
        key = cache_key(place.fingerprint, ROOT / "terrain", ROOT / "water", PACKAGE / "tiles")
        self.geography = Geography(
            footprint, self._workers, TileStore(self._workers, place.fetcher.cache, key)
        )
        self.catalogue = core_catalogue()
        self._search = Search(
            place.osm_files,
            place.fetcher.cache.folder,
            place.fingerprint,
            bounds=self.bounds,
            fetcher=place.fetcher,
            geocoder=place.geocoder,
        )

    @classmethod
    def open(
        cls,
        place: Location | None = None,
        *,
        dem: Sequence[Location] | Location = (),
        osm: Sequence[Location] | Location = (),
        bathymetry: Sequence[Location] | Location = (),
        online: bool = False,
        offline: bool = False,
        dem_unit: Literal["m", "ft"] | None = None,
        dem_crs: str | None = None,
        cache: Location | None = None,
        cache_size: int = DEFAULT_LIMIT,
        workers: int | None = None,
    ) -> Self:
        """Open a folder of elevation and OpenStreetMap files, or `"practice"`, or the sources named."""
        cache_path = cache_folder(cache)
        folder = (
            None
            if place is None
            else practice_folder(cache_path)
            if place == PRACTICE
            else Path(place).expanduser()
        )
        choices = Choices(_listed(dem), _listed(osm), _listed(bathymetry), online, dem_unit, dem_crs)
        return cls(
            find_place(folder, Fetcher(DiskCache(cache_path, cache_size), offline=offline), choices), workers
        )

    @classmethod
    def online(
        cls, *, offline: bool = False, cache: Location | None = None, workers: int | None = None
    ) -> Self:
        """The whole Earth, streamed from the public sources. With `offline`, what the cache holds of it."""
        return cls.open(online=True, offline=offline, cache=cache, workers=workers)

    def close(self) -> None:
        self._workers.close()
        self._place.fetcher.cache.close()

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
        if not self._place.is_streamed:
            self.view().set_mode("fly")

    def create_view(self, request: ViewRequest) -> View:
        return View(self.geography, self.catalogue, request.resolve(self.home), request)


def ensure_index(place: Place) -> Path:
    """It is of the map files alone, so other sources can change without indexing them again."""
    cache = place.fetcher.cache.folder
    stamps = [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in place.osm_files]
    path = cache / f"index-{cache_key(repr(stamps), ROOT / 'terrain')}.sqlite"
    if not path.exists():
        try:
            build_index(place.osm_files, path)
        except (OSError, sqlite3.Error) as error:
            raise SourceError(f"cannot write the map's index to the cache at {cache}: {error}") from error
    return path


def _listed(locations: Sequence[Location] | Location) -> list[str]:
    texts = map(str, [locations] if isinstance(locations, str | os.PathLike) else locations)
    return [text if is_url(text) else str(Path(text).expanduser()) for text in texts]


def _home_area(place: Place, footprint: Geometry) -> Geometry:
    """The user's own files, or else the smallest of the tile sets, and the Achensee if that holds it."""
    if place.dem_files:
        return shapely.union_all([mosaic.footprint for mosaic in mosaics_of(place.dem_files, None)])
    areas = (tiles.area.intersection(footprint) for tiles in (*place.dem_tiles, *place.map_tiles))
    area = min((area for area in areas if not area.is_empty), key=lambda area: area.area)
    achensee = shapely.Point(to_map(latitude=47.45, longitude=11.71))
    return achensee if area.contains(achensee) and not place.osm_files else area
