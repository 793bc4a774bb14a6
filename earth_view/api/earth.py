"""`Earth`: an open place, with its tiles, queries and views."""

import os
import re
import secrets
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NoReturn, Self

import numpy as np
import pyproj
from numpy.typing import ArrayLike

from earth_view.api.fleet import Fleet
from earth_view.api.opening import ViewRequest, WorldRequest, new_world, seat_player
from earth_view.api.routes import Route, RouteQuery, find_route
from earth_view.api.solvers import Solvers
from earth_view.api.view import View
from earth_view.api.world import SharedWorld
from earth_view.baking.backend import BakedBackend
from earth_view.baking.reader import BakedPlace, is_archive
from earth_view.catalogue import Catalogue, core_catalogue
from earth_view.models import Circle, GeoPose, NearestLane
from earth_view.places.imagery import Imagery
from earth_view.places.place import Location, Place, SourceOptions, find_place
from earth_view.places.practice import PRACTICE, folder_of
from earth_view.runtime.resources import cache_folder, cache_key
from earth_view.search import Search, SearchResult
from earth_view.search.gazetteer import Names
from earth_view.search.labels import Label
from earth_view.stamps.collection import Stamps
from earth_view.stamps.keeping import Identity, KeptStamps
from earth_view.tiles.place_data import PlaceData, pose_at
from earth_view.tiles.products.registry import PRODUCTS
from earth_view.tiles.queries import GroundSample, WaterSample
from earth_view.tiles.routing.models import RouteMode, Streaming
from earth_view.tiles.source_backend import SourceBackend
from earth_view.tiles.store import TileBackend
from earth_view.tiles.summary import ensure_index, summarise
from earth_view.worlds.membership import share
from earth_view.worlds.parked import moored_near, parked_near
from earth_view.worlds.sensors.settings import SightSettings, ViewshedQuery
from earth_view.worlds.statuses import LightCar
from earth_view.worlds.systems import FLEET_SYSTEMS, start_traffic
from earth_view.worlds.world import ELBOW_ROOM, EarthWorld, Setting
from sim.parsing import parse
from sim.stepping.stepper import Stepper
from sim.traffic.ambient import TrafficSettings
from terrain.caching.code import code_digest
from terrain.caching.disk import DEFAULT_LIMIT, DiskCache
from terrain.caching.locks import in_use
from terrain.errors import InvalidInputError, RefusedError
from terrain.sources.remote.fetch import Fetcher, is_url

if TYPE_CHECKING:
    from earth_view.api.sight import LineOfSight
    from earth_view.api.viewshed import Viewshed

# In metres. A wider viewshed would be a bulk download from a public tile server.
_CASUAL_RADIUS = 1000.0


class Earth:
    """An open place: its ground and water, and the views and fleets on it.

    Get one from `Earth.open` or `Earth.online`. Close it, or use it in a `with` block, to end its worker
    processes. Latitudes and longitudes are in degrees, lengths in metres, and other angles in radians.

    Attributes:
        name, home, attribution: What the place is called, where views start, and the credits for its data.
        stamps: The models that stand in it.
    """

    def __init__(
        self,
        place: Place | BakedPlace,
        workers: int | None = None,
        river_currents: bool = False,
        imagery: Imagery | None = None,
        catalogue: Catalogue | None = None,
        data: Path | None = None,
        location: str = "",
    ) -> None:
        self._backend: TileBackend
        self._held = ExitStack()
        names: Names
        if isinstance(place, BakedPlace):
            summary, names, geocoder = place.summary, place.names, None
            self._backend = BakedBackend(place)
        else:
            index_path = ensure_index(place)
            summary, names, geocoder = summarise(place, index_path), place.osm_paths, place.geocoder
            self._backend = SourceBackend(place, index_path, workers)
            self._held.enter_context(in_use(index_path))
        place.fetcher.cache.trim()
        self._place = place
        self.data, self.is_closed = data, False
        self.process = ""
        """The name of this process among those of one service. Its ids begin with that."""
        self.solvers = Solvers()
        self.name = summary.name
        self.attribution = [*summary.attribution, *([imagery.credit] if imagery else [])]
        self.imagery = imagery
        self.has_sea = summary.has_sea
        self.notice = None if isinstance(place, BakedPlace) else place.notice
        """Something that the page should tell each visitor."""
        self.home = summary.home
        """Where a view starts unless it is told otherwise."""
        self.place_data = PlaceData(
            summary.name, summary.footprint, self._backend, river_currents, _streaming_of(place)
        )
        self.catalogue = catalogue or core_catalogue()
        ground = cache_key(place.fingerprint + code_digest(PRODUCTS["ground"].build.__module__))
        kept = KeptStamps(data, Identity(location, self.name, self.bounds, ground))
        self.stamps = Stamps(self.place_data, self.catalogue, kept)
        self.setting = Setting(self.place_data, self.catalogue, self.stamps, self.solvers.is_ready)
        self._search = Search(
            names,
            place.fetcher.cache.folder,
            place.fingerprint,
            bounds=self.bounds,
            fetcher=place.fetcher,
            geocoder=geocoder,
            map_tiles=() if isinstance(place, BakedPlace) else place.map_tiles,
        )

    @classmethod
    def open(
        cls,
        place: Location | None = None,
        *,
        dem: Sequence[Location] | Location = (),
        osm: Sequence[Location] | Location = (),
        bathymetry: Sequence[Location] | Location = (),
        imagery: Location | None = None,
        packs: Sequence[Location] | Location = (),
        online: bool = False,
        offline: bool = False,
        dem_unit: Literal["m", "ft"] | None = None,
        dem_crs: str | None = None,
        raw_dem: bool = False,
        cache: Location | None = None,
        cache_size: int = DEFAULT_LIMIT,
        data: Location | None = None,
        river_currents: bool = False,
        workers: int | None = None,
    ) -> Self:
        """Open a place, or raise `SourceError` if its files cannot be read.

        Args:
            place: A folder of DEM and OSM files, a baked file or its URL, or `"practice"`.
            dem, osm, bathymetry, imagery: Files or URLs of elevation, maps, depths and photographs.
            packs: Folders or zip files with more vehicle types.
            online, offline: Add the public sources, or contact no server.
            dem_unit, dem_crs: The DEM's unit and coordinate system, where its files do not say.
            raw_dem: Keep the DEM's own heights, with its roofs and treetops.
            cache, cache_size: The folder for indexes and tiles, and its limit in bytes.
            data: The folder that keeps the stamps, and a service's worlds. Without one they are not kept.
            river_currents: Let rivers flow.
            workers: How many processes build tiles. By default up to four.
        """
        catalogue, cache_path = Catalogue(packs) if packs else None, cache_folder(cache)
        fetcher = Fetcher(DiskCache(cache_path, cache_size), offline=offline)
        options = SourceOptions(
            _listed(dem), _listed(osm), _listed(bathymetry), online, dem_unit, dem_crs, raw_dem
        )
        photos = _listed(imagery)[0] if imagery else None
        pictures = Imagery(photos, fetcher) if photos else None
        keeping = Path(data).expanduser() if data else None, _location_of(place, options)
        if place is None or not is_archive(place):
            found = find_place(folder_of(place), fetcher, options, photos)
            return cls(found, workers, river_currents, pictures, catalogue, *keeping)
        baked = BakedPlace(place, fetcher)
        if options != SourceOptions():
            raise InvalidInputError(
                "a baked place takes no --dem, --osm, --bathymetry, --online, --dem-unit, --dem-crs"
                " or --raw-dem"
            )
        return cls(baked, None, river_currents, pictures, catalogue, *keeping)

    @classmethod
    def online(
        cls,
        *,
        packs: Sequence[Location] | Location = (),
        offline: bool = False,
        cache: Location | None = None,
        data: Location | None = None,
        workers: int | None = None,
    ) -> Self:
        """Open the whole Earth from the public sources, or `offline` what is cached. See `Earth.open`."""
        return cls.open(online=True, packs=packs, offline=offline, cache=cache, data=data, workers=workers)

    def close(self) -> None:
        """End the worker processes and close the files. Views and fleets can then load no more tiles."""
        self.is_closed = True
        self.solvers.close()
        self._backend.close()
        self._search.close()
        self.stamps.close()
        self._place.fetcher.cache.close()
        self._held.close()

    def __deepcopy__(self, _: object) -> Self:
        """It is a handle on processes and files. Gymnasium copies the arguments that it is given."""
        return self

    def __reduce__(self) -> NoReturn:
        raise TypeError("an Earth cannot go to another process: send the place's path, and open it there")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """The west, south, east and north edges of the place's data, in degrees."""
        return self.place_data.bounds

    def search(
        self, text: str, *, latitude: float | None = None, longitude: float | None = None
    ) -> list[SearchResult]:
        """Return the positions that a name, an address, coordinates or a link stand for, the best first.

        Of equally good results, those near `latitude` and `longitude` come first.
        """
        return self._search.find(text, latitude=latitude, longitude=longitude)

    def labels(self, z: int, x: int, y: int) -> list[Label]:
        """Return the foremost settlements, waters, islands, peaks and airfields of a tile."""
        return self._search.labels(z, x, y)

    def ground_height(
        self, *, latitude: ArrayLike, longitude: ArrayLike, below: ArrayLike | None = None, wait: bool = True
    ) -> Any:
        """Return the height in metres above sea level of the top surface that a vehicle can stand on.

        The arguments are scalars, or arrays that broadcast together. Outside the data the height is NaN.

        Args:
            below: Take the highest surface at or under this height, such as the road under a bridge.
            wait: Build missing tiles first. If false, their points are NaN.
        """
        return self.ground_at(latitude=latitude, longitude=longitude, below=below, wait=wait).height

    def ground_at(
        self, *, latitude: ArrayLike, longitude: ArrayLike, below: ArrayLike | None = None, wait: bool = True
    ) -> GroundSample:
        """Return the `state`, `height` and `surface` of the ground, for the arguments of `ground_height`."""
        return GroundSample(
            *self.place_data.queries.sample(latitude, longitude, below, layers=True, wait=wait)
        )

    def water_at(self, *, latitude: ArrayLike, longitude: ArrayLike, wait: bool = True) -> WaterSample:
        """Return the `state`, `height`, `depth` and `current` of the water at a point, or at many."""
        return WaterSample(
            *self.place_data.queries.sample(latitude, longitude, None, layers=False, wait=wait)
        )

    def line_of_sight(self, start: ArrayLike, end: ArrayLike, *, refraction: float = 0.0) -> "LineOfSight":
        """Return whether one point is `visible` from another, and if not, the first `hit`.

        The line is straight in space, so the Earth's curve can hide its end. It may be up to 200 km long, and
        waits for the tiles on its way. It meets all that is solid in the place, but no world's vehicles.

        Args:
            start, end: Each is (latitude, longitude, altitude), or an array of those. They are broadcast.
            refraction: The coefficient by which the air bends the line: about 0.13 for light, 0.25 for radio.
        """
        # Only now, so that a program without rays does not load them.
        from earth_view.api.sight import line_of_sight

        return line_of_sight(
            self.setting, start, end, parse(SightSettings, {"refraction": refraction}).refraction
        )

    def viewshed(
        self,
        *,
        latitude: float,
        longitude: float,
        height: float = 2.0,
        altitude: float | None = None,
        radius: float = 1000.0,
        resolution: float = 10.0,
        target_height: float = 0.0,
        refraction: float = 0.0,
    ) -> "Viewshed":
        """Return a georeferenced raster of what is `visible` from a point, by a line of sight to each cell.

        Args:
            height: The observer's metres over the highest surface there, which may be a roof.
            altitude: Its height above sea level instead, such as for a spot under a bridge.
            radius, resolution: How far it looks, up to 20 km, and a cell's side, from a thousandth of that.
            target_height: The metres over each cell's highest surface of what is looked for.
            refraction: As for `line_of_sight`.

        Raises:
            RefusedError: The observer is outside the place's data, or under the surface.
        """
        query = parse(ViewshedQuery, {name: x for name, x in locals().items() if name != "self"})
        if query.radius > _CASUAL_RADIUS:
            self.check_batch_use(f"a viewshed of over {_CASUAL_RADIUS:,g} m")
        from earth_view.api.viewshed import viewshed

        return viewshed(self.setting, query)

    def nearest_lane(self, *, latitude: float, longitude: float, heading: float = 0.0) -> NearestLane:
        """Return the nearest point of a car lane outside tunnels, or raise `RefusedError` if none is near.

        `heading` picks the way along a single-track road.
        """
        start = parse(GeoPose, {"latitude": latitude, "longitude": longitude, "heading": heading})
        lane = self.place_data.nearest_lane(start)
        found = pose_at(lane.point, lane.heading)
        height = self.ground_height(latitude=found.latitude, longitude=found.longitude, below=lane.height + 1)
        distance = pyproj.Geod(ellps="WGS84").inv(longitude, latitude, found.longitude, found.latitude)[2]
        return NearestLane(
            **dict(found), height=height, width=lane.width, way_id=lane.way_id, distance=distance
        )

    def route(
        self,
        points: ArrayLike,
        mode: RouteMode = "drive",
        vehicle: str | None = None,
        *,
        heading: float | None = None,
        altitude: float | None = None,
        ferries: bool = True,
        heights: bool = True,
    ) -> Route:
        """Return the quickest way through some points, or raise `RefusedError` to say why there is none.

        Args:
            points: Two or more of (latitude, longitude). Each goes to the nearest way that can be used.
            mode: `"drive"`, `"walk"` or `"boat"`.
            vehicle: The id of a type, whose size and weight count. By default it is the mode's usual one.
            heading: The way that a car faces at the first point, in radians clockwise from north.
            altitude: The height of the first point, which tells a bridge from the road under it.
            ferries: Whether a drive or a walk may take them.
            heights: If false, the line's heights are zero, and a first route in an area is found sooner.
        """
        listed = points.tolist() if isinstance(points, np.ndarray) else points
        options = {"heading": heading, "altitude": altitude, "ferries": ferries, "heights": heights}
        query = parse(RouteQuery, {"points": listed, "mode": mode, "vehicle": vehicle, **options})
        return find_route(self.place_data, self.catalogue, query)

    def parked_cars(self, *, latitude: float, longitude: float, radius: float = 200.0) -> list[LightCar]:
        """Return the parked cars that the map has within `radius` metres of a point, the nearest first."""
        circle = parse(Circle, {"latitude": latitude, "longitude": longitude, "radius": radius})
        return parked_near(self.place_data, self.catalogue, circle)

    def moored_boats(self, *, latitude: float, longitude: float, radius: float = 200.0) -> list[LightCar]:
        """Return the moored boats that the map has within `radius` metres of a point, the nearest first."""
        circle = parse(Circle, {"latitude": latitude, "longitude": longitude, "radius": radius})
        return moored_near(self.place_data, self.catalogue, circle)

    def view(
        self,
        *,
        latitude: float | None = None,
        longitude: float | None = None,
        heading: float | None = None,
        water: Any = None,
        wind: tuple[float, float] | None = None,
        traffic: Any = None,
        world: SharedWorld | None = None,
        name: str | None = None,
    ) -> View:
        """Return a view of a new world on a manual clock, in orbit about a point, by default home.

        Args:
            heading: In radians, clockwise from north.
            water: `{"waves": [...], "current": (east, south)}`. By default there is a mild chop.
            wind: (east, south) in m/s.
            traffic: Settings such as `{"density": 6}`. By default there is none.
            world, name: A shared world to join instead, by default near its players, and the name to go by.
        """
        start = {"latitude": latitude, "longitude": longitude, "heading": heading}
        request = _request(**start, water=water, wind=wind, traffic=traffic, name=name)
        if world is None:
            return self.create_view(request)
        if not isinstance(world, SharedWorld) or world.commons.regions[0].place_data is not self.place_data:
            raise InvalidInputError("world: should be a SharedWorld of this Earth")
        if not world.commons.is_shared:
            raise RefusedError("world: it is private: call invite() on its view first")
        return View(
            seat_player(world.commons, request.model_copy(update={"clock": world.clock})), self.new_id()
        )

    def world(
        self,
        *,
        latitude: float | None = None,
        longitude: float | None = None,
        heading: float | None = None,
        water: Any = None,
        wind: tuple[float, float] | None = None,
        traffic: Any = None,
    ) -> SharedWorld:
        """Return a shared world on a manual clock, as for `view`. The first to join it is its maker."""
        start = {"latitude": latitude, "longitude": longitude, "heading": heading}
        return self.create_world(_request(**start, water=water, wind=wind, traffic=traffic))

    def fleet(
        self,
        *,
        threads: int | None = 1,
        collisions: bool = True,
        water: Any = None,
        wind: tuple[float, float] | None = None,
        traffic: Any = None,
        parked_cars: bool = False,
    ) -> Fleet:
        """Return an empty fleet. It is refused on public tile servers.

        Args:
            threads: How many threads step it, or None for all cores. The results are the same.
            collisions: Whether vehicles meet each other. Traffic and parked cars need that.
            water, wind, traffic: As for `view`.
            parked_cars: Whether the map's parked cars and moored boats are there.
        """
        self.check_batch_use("a fleet")
        request = _request(water=water, wind=wind, traffic=traffic)
        if parked_cars and not collisions:
            raise InvalidInputError("parked_cars: they need collisions")
        stepper = Stepper(threads, collisions)
        world = EarthWorld(self.setting, self.home.position, request.conditions, FLEET_SYSTEMS, stepper)
        world.parking.is_on = bool(parked_cars)
        start_traffic(world, request.traffic or TrafficSettings(density=0))
        return Fleet(world, self.home)

    def check_batch_use(self, user: str) -> None:
        """Raise `RefusedError` if the place streams from a public tile server. `user` is named in that."""
        if not isinstance(self._place, BakedPlace) and (server := self._place.public_server):
            raise RefusedError(
                f"{user} never reads from a public tile server such as {server}, whose terms forbid bulk"
                " downloads: get the area with `earth-view download REGION --out DIR`, and open that folder"
            )

    def warm_up(self) -> None:
        """Begin to build the ground at home and to compile the kernels, ahead of the first requests."""
        self.place_data.begin_around(self.home.position, ELBOW_ROOM)
        self.solvers.prepare(self.catalogue, self._backend.has_spare_core)

    def create_view(self, request: ViewRequest) -> View:
        """Return a private view for the body of `POST /api/views`, which may ask for a real-time clock."""
        commons = new_world(self.setting, request, self.home, self.new_id())
        return View(seat_player(commons, request), self.new_id())

    def create_world(self, request: WorldRequest) -> SharedWorld:
        """Return a shared world for the body of `POST /api/worlds`."""
        share(commons := new_world(self.setting, request, self.home, self.new_id()))
        return SharedWorld(commons)

    def new_id(self) -> str:
        """Return an id for a view or a world, which nobody can guess."""
        return f"{self.process}.{secrets.token_urlsafe(16)}".removeprefix(".")


def process_of(view_or_world: str) -> str:
    """The name of the process that made an id, which may be empty."""
    return view_or_world.rpartition(".")[0]


def _streaming_of(place: Place | BakedPlace) -> Streaming:
    if isinstance(place, BakedPlace):
        return "none"
    return "public" if place.public_server else "map" if place.map_sources else "none"


def _request(**given: Any) -> ViewRequest:
    return parse(ViewRequest, {name: x for name, x in given.items() if x is not None} | {"clock": "manual"})


def _listed(locations: Sequence[Location] | Location) -> tuple[str, ...]:
    texts = map(str, [locations] if isinstance(locations, str | os.PathLike) else locations)
    return tuple(text if is_url(text) else str(Path(text).expanduser()) for text in texts)


def _location_of(place: Location | None, options: SourceOptions) -> str:
    """What a place's stamps are kept under. A URL's query may hold a key, which is secret and changes."""
    if place == PRACTICE or (place is None and options.online):
        return PRACTICE if place else "online"
    first = str(place or options.dem[0]) if place or options.dem else ""
    if not is_url(first):
        return str(Path(first).expanduser().resolve())
    return re.sub(r"(?<=//)[^/]*@|\?.*", "", first)
