"""What the views of one place share: its extent, its tiles, and searches through its map."""

import gzip
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, wait
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

import mercantile
import numpy as np
import shapely

from earth_view.models import GeoPose, Point
from earth_view.runtime.callers import check_still_wanted
from earth_view.tiles import airstrips, map_queries
from earth_view.tiles.airstrips import Airstrips
from earth_view.tiles.feed import (
    FOR_THE_EYE,
    NEEDED_NOW,
    NEEDED_SOON,
    GroundFeed,
    HeldTile,
    TrafficFeed,
    keys_around,
    tile_of,
    touches,
)
from earth_view.tiles.lane_tiles import LaneTiles
from earth_view.tiles.obstacles import Obstacles, block_heights
from earth_view.tiles.products.registry import PRODUCTS
from earth_view.tiles.queries import Queries
from earth_view.tiles.routing.models import RoutePlan, RouteRequest, Streaming
from earth_view.tiles.shared_ground import SharedGround
from earth_view.tiles.store import TileBackend, TileStore
from earth_view.tiles.summary import degree_bounds
from sim.core import Terrain
from sim.ferries import FerryRoute
from terrain.arrays import Bools, Floats, Geometry, Records
from terrain.errors import InvalidInputError, NotFoundError, RefusedError
from terrain.geodesy.frame import Position
from terrain.geodesy.mercator import TileGrid, ground_scale, to_cells, to_degrees, to_map
from terrain.roads.nearest import LaneSpot
from terrain.sampling.resident_tiles import GroundTile
from terrain.sampling.roadside import BAY, MOORING
from terrain.sampling.stop_lines import STOP_LINE
from terrain.shapes import contains, edges_of

if TYPE_CHECKING:
    from earth_view.tiles.face_feed import FaceFeed
    from earth_view.tiles.routing.router import Router

# How far a road, a runway or water is looked for, in metres.
REACH = 5_000.0
# About 60 kB each.
_QUERY_TILES, _VIEW_TILES = 1024, 128
# In seconds: how often a request for a tile looks whether its client has gone.
_POLL_INTERVAL = 0.1


class PlaceData:
    def __init__(
        self,
        name: str,
        footprint: Geometry,
        backend: TileBackend,
        has_currents: bool = False,
        streaming: Streaming = "none",
    ) -> None:
        self.name = name
        self._streaming = streaming
        self._router: Router | None = None
        self._router_lock = threading.Lock()
        self._has_currents = has_currents
        self._footprint = footprint
        self._backend = backend
        self._store = TileStore(backend)
        self.bounds = degree_bounds(footprint)
        self._shared_ground = SharedGround()
        self._traffic_tiles = WeakValueDictionary[int, HeldTile]()
        self.lane_tiles = LaneTiles(self._store, footprint)
        self._stop_lines = lru_cache(_QUERY_TILES)(self._read_stop_lines)
        self.queries = Queries(GroundFeed(self._store, footprint, _QUERY_TILES), has_currents)
        self.obstacles = Obstacles(lambda blocks: backend.ask(block_heights, blocks))

    @cached_property
    def faces(self) -> "FaceFeed":
        # Only now, so that a program without sensors does not load them.
        from earth_view.tiles.face_feed import FaceFeed

        return FaceFeed(self._store, self._footprint)

    def new_terrain(self, *, is_shared: bool = False) -> tuple[Terrain, GroundFeed]:
        """An empty terrain of this place for one world, and the feed that fills it."""
        feed = GroundFeed(
            self._store, self._footprint, _VIEW_TILES, self._shared_ground if is_shared else None
        )
        starts, ends, _ = edges_of(self._footprint)
        longitude, latitude = to_degrees(
            shapely.get_coordinates(self._footprint.point_on_surface())[0]
        ).tolist()
        edges = np.hstack([to_cells(starts), to_cells(ends)])
        return Terrain(feed.resident, edges, Position(latitude, longitude), self._has_currents), feed

    def new_traffic_feed(self) -> TrafficFeed:
        return TrafficFeed(self._store, self._footprint, self._traffic_tiles)

    def begin_around(self, position: Position, metres: float) -> None:
        """Begin on the ground there: at once under the point, and around it after a first picture."""
        self._request("ground", keys_around(position, 0.0), NEEDED_NOW)
        self._request("ground", keys_around(position, metres), FOR_THE_EYE + 1)

    def build_around(self, position: Position, metres: float) -> None:
        """Wait for the ground there to be built, so that a view need not stand still while it loads it."""
        self.build_tiles("ground", keys_around(position, metres))

    def build_tiles(self, product: str, keys: Iterable[int]) -> None:
        for _ in self._tiles(product, keys, NEEDED_NOW):
            pass

    def holds(self, latitudes: Floats, longitudes: Floats, margin: float = 0.0) -> Bools:
        """Whether points lie in the place's data, by some metres."""
        points = to_map(latitude=latitudes, longitude=longitudes)
        return contains(self._footprint.buffer(-margin / ground_scale(float(points[..., 1].mean()))), points)

    def bays(self, keys: Iterable[int]) -> tuple[Records, Records]:
        """Those for cars, and the moorings of boats."""
        bays, moorings = [np.zeros(0, BAY)], [np.zeros(0, MOORING)]
        for data in self._tiles("ground", keys, FOR_THE_EYE):
            tile = GroundTile.from_bytes(gzip.decompress(data))
            bays.append(tile.bays)
            moorings.append(tile.moorings)
        return np.concatenate(bays), np.concatenate(moorings)

    def stop_lines(self, keys: Iterable[int]) -> Records:
        """Those in some ground tiles, each once."""
        return np.concatenate([np.zeros(0, STOP_LINE), *map(self._stop_lines, keys)])

    def _read_stop_lines(self, key: int) -> Records:
        for data in self._tiles("ground", [key], NEEDED_SOON):
            lines = GroundTile.from_bytes(gzip.decompress(data)).stop_lines
            return lines[TileGrid(tile_of(key)).holds(np.column_stack([lines["x"], lines["y"]]))]
        return np.zeros(0, STOP_LINE)

    def tile(self, product: str, tile: tuple[int, int, int], rank: float = 0.0) -> bytes:
        """The gzipped tile at (z, x, y). Among tiles for the eye, a lower `rank` is built first."""
        (z, x, y), zooms = tile, self._backend.zooms(product)
        if z not in zooms:
            raise NotFoundError(f"z: {product} tiles run from zoom {zooms[0]} to {zooms[-1]}, not {z}")
        if not (0 <= x < 2**z and 0 <= y < 2**z):
            raise InvalidInputError(f"x and y: should be from 0 to {2**z - 1} at zoom {z}")
        address, client = mercantile.Tile(x, y, z), object()
        if not (PRODUCTS[product].blank or touches(self._footprint, address)):
            raise NotFoundError(f"tile {z}/{x}/{y} lies outside this place's data")
        future = self._store.request(product, address, FOR_THE_EYE + rank, client)
        try:
            while wait([future], _POLL_INTERVAL).not_done:
                check_still_wanted()
        finally:
            self._store.withdraw(product, address, client)
        return future.result()

    def has_data(self, point: Point | Position) -> bool:
        return bool(self._footprint.intersects(shapely.points(_map_point(point))))

    def is_near(self, point: Point) -> bool:
        """Return whether a point lies in the data, or no farther out than an aircraft overshoots it."""
        spot = _map_point(point)
        return bool(self._footprint.distance(shapely.points(spot)) * ground_scale(spot[1]) < REACH)

    def check_inside(self, start: GeoPose) -> None:
        if not self.has_data(start):
            west, south, east, north = self.bounds
            raise RefusedError(
                f"{start.latitude:.5f},{start.longitude:.5f} is outside this place's data, which spans"
                f" latitudes {south:.3f} to {north:.3f} and longitudes {west:.3f} to {east:.3f}"
            )

    def nearest_inside(self, start: GeoPose) -> GeoPose:
        """An aircraft may overshoot the edge of the data. What follows its flight starts within it."""
        if self.has_data(start):
            return start
        path = shapely.shortest_line(self._footprint.buffer(-1.0), shapely.points(_map_point(start)))
        return pose_at(shapely.get_coordinates(path)[0], start.heading)

    def nearest_lane(self, start: GeoPose, taken: Geometry = None, *, in_tunnel: bool = False) -> LaneSpot:
        """Outside the area on the map that is `taken`."""
        point = _map_point(start)
        lane = self._backend.ask(map_queries.nearest_lane, point, start.heading, REACH, taken, in_tunnel)
        if lane is None:
            raise RefusedError(f"no mapped road within {REACH / 1000:g} km: move nearer to one")
        return lane

    def lane_start(self, start: GeoPose) -> GeoPose:
        lane = self.nearest_lane(start)
        return pose_at(lane.point, lane.heading)

    def launch_site(self, start: GeoPose, length: float, taken: Geometry = None) -> GeoPose:
        site = self._backend.ask(map_queries.launch_site, _map_point(start), length, REACH, taken)
        if site is None:
            raise RefusedError(
                f"no mapped water within {REACH / 1000:g} km that fits a boat of {length:g} m:"
                " move nearer to some"
            )
        return pose_at(*site)

    def stands(self, start: GeoPose, with_helipads: bool) -> list[GeoPose]:
        """Places to take off from, on the nearest runway or helipad first."""
        found = self._backend.ask(airstrips.stands, _map_point(start), start.heading, REACH, with_helipads)
        return [pose_at(*stand) for each in found for stand in each]

    def airstrips_near(self, position: Position) -> Airstrips:
        return self._backend.ask(airstrips.airstrips, _map_point(position), REACH)

    def ferry_routes(self, position: Position) -> list[FerryRoute]:
        found = self._backend.ask(map_queries.ferry_routes, _map_point(position), REACH)
        return [FerryRoute(to_degrees(points)[:, ::-1], carries_cars) for points, carries_cars in found]

    def route(self, request: RouteRequest) -> RoutePlan:
        """Return the quickest way, or raise `RefusedError` to say why there is none. Threads may share it."""
        with self._router_lock:
            if self._router is None:
                # Only now, so that a program without routes does not load the router.
                from earth_view.tiles.routing.router import Router

                self._router = Router(self._backend, self._streaming)
        latitudes, longitudes = np.transpose(request.points)
        points = to_map(latitude=latitudes, longitude=longitudes)
        is_inside = shapely.intersects(shapely.points(points), self._footprint)
        for number in np.flatnonzero(~is_inside).tolist():
            self.check_inside(GeoPose(latitude=latitudes[number], longitude=longitudes[number]))
        return self._router.route(request, points)

    def runway_heading(self, start: GeoPose) -> float:
        return self._backend.ask(airstrips.runway_heading, _map_point(start), start.heading)

    def highest_ahead(self, start: GeoPose, distance: float) -> float:
        return self._backend.ask(map_queries.highest_ahead, _map_point(start), start.heading, distance)

    def _request(self, product: str, keys: Iterable[int], priority: float) -> deque[Future[bytes]]:
        tiles = (tile for tile in map(tile_of, keys) if touches(self._footprint, tile))
        return deque(self._store.request(product, tile, priority) for tile in tiles)

    def _tiles(self, product: str, keys: Iterable[int], priority: float) -> Iterator[bytes]:
        futures = self._request(product, keys, priority)
        while futures:
            yield futures.popleft().result()


def pose_at(point: Floats, heading: float) -> GeoPose:
    longitude, latitude = to_degrees(point).tolist()
    return GeoPose(latitude=latitude, longitude=longitude, heading=heading)


def _map_point(start: Point | Position) -> Floats:
    return to_map(latitude=start.latitude, longitude=start.longitude)
