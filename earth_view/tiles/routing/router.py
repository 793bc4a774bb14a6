"""A place's router: how far a route may reach, which graph it is looked for in, and why there is none."""

import threading
from collections.abc import Iterator
from functools import lru_cache

import mercantile
import numpy as np
import shapely

from earth_view.tiles.map_queries import BLOCK_ZOOM, MapQueries
from earth_view.tiles.routing.boating import BoatRouter
from earth_view.tiles.routing.driving import ROADS
from earth_view.tiles.routing.lines import MAIN_ROADS, PATHS
from earth_view.tiles.routing.models import RoutePlan, RouteRequest, Streaming
from earth_view.tiles.routing.network import RoutingGraph, RoutingProfile
from earth_view.tiles.routing.plans import plan_of
from earth_view.tiles.routing.search import Bound, Leg, NoWayError, connected, find_legs
from earth_view.tiles.routing.sheets import Layer, ground_lengths, tiles_in
from earth_view.tiles.routing.snapping import REACH, Snap, Spot, Stop, nearby, snap
from earth_view.tiles.store import TileBackend
from terrain.arrays import Floats
from terrain.errors import RefusedError
from terrain.geodesy.mercator import around
from terrain.shapes import contains

# In metres, by what is streamed: the most from point to point in straight lines, and the longest detour.
REACHES = {"none": (500_000.0, 200_000.0), "map": (50_000.0, 50_000.0), "public": (10_000.0, 6_000.0)}
_WHERE = {"none": "", "map": " on a map of vector tiles or Overpass", "public": " on a public server"}
# The arms that one leg's search may take in. Past a smaller number, a drive on files turns to the main roads,
# and does so sooner if it is longer than these metres.
_BUDGET, _BEFORE_MAIN_ROADS, _ON_A_LONG_DRIVE, _LONG_DRIVE = 500_000, 40_000, 15_000, 40_000.0
# In metres: the steps in which a main road is looked for, and how much farther others count too.
_MAIN_RADII, _OTHER_MAIN_ROADS = (4_000.0, 12_000.0, 40_000.0), 2_000.0
# In m/s as the crow flies, on the way to a main road.
_TO_A_MAIN_ROAD = 5.0
# In metres: a corridor's half width and its radius about each point, at the first try and at the second.
_CORRIDORS = (300.0, 3_000.0), (2_500.0, 10_000.0)
# A network with more arms than this, at about 700 bytes each, is begun afresh.
_MOST_ARMS = 600_000


class Router:
    """Threads may share it. A route depends only on its request and on the place."""

    def __init__(self, backend: TileBackend, streaming: Streaming) -> None:
        self._backend, self._streaming = backend, streaming
        self._networks: dict[tuple[Layer, bool], RoutingGraph] = {}
        self._boats = BoatRouter(backend)
        self._corridor = lru_cache(2)(self._new_corridor)
        self._lock = threading.Lock()

    def route(self, request: RouteRequest, points: Floats) -> RoutePlan:
        """`points` are the request's, on the map."""
        spans = ground_lengths(points)
        streaming = self._streaming_for(points, float(spans.sum()))
        only_files, detour = streaming == "none", REACHES[streaming][1]
        if request.mode == "boat":
            return self._boats.route(request, points, only_files, detour)
        stops = [
            Stop(points[0], request.heading, request.altitude, True, request.keeps_heading),
            *map(Stop, points[1:]),
        ]
        if request.mode == "walk":
            stops[0] = Stop(points[0], is_first=True)
        profile = _profile_of(request)
        try:
            network, legs = self._search(request, profile, stops, spans, only_files, detour)
        except NoWayError as error:
            start, end = (request.position(error.leg + i) for i in (0, 1))
            why = self._why(request, profile, stops, spans, streaming, error)
            how = "on foot" if request.mode == "walk" else "by car"
            raise RefusedError(f"no way {how} from {start} to {end}: {why}") from None
        return plan_of(network, profile, request, legs)

    def _streaming_for(self, points: Floats, metres: float) -> Streaming:
        """A route that is too long for the tiles may still keep to the extract that lies over them."""
        streaming = self._streaming
        if metres > REACHES[streaming][0] and streaming != "none" and self._backend.ask(_in_files, points):
            streaming = "none"
        if metres > (limit := REACHES[streaming][0]):
            advice = "" if streaming == "none" else ", or get the area with `earth-view download`"
            raise RefusedError(
                f"the points are {metres / 1000:,.1f} km apart, and a route{_WHERE[streaming]} reaches"
                f" {limit / 1000:g} km: choose a nearer goal{advice}"
            )
        return streaming

    def _network(self, layer: Layer, only_files: bool) -> RoutingGraph:
        with self._lock:
            network = self._networks.get((layer, only_files))
            if network is None or len(network.ids) > _MOST_ARMS:
                network = self._networks[layer, only_files] = RoutingGraph(self._backend, layer, only_files)
            return network

    def _new_corridor(self, tiles: frozenset[mercantile.Tile]) -> RoutingGraph:
        network = RoutingGraph(self._backend, ROADS, True, tiles)
        network.load(tiles)
        return network

    def _search(
        self,
        request: RouteRequest,
        profile: RoutingProfile,
        stops: list[Stop],
        spans: Floats,
        only_files: bool,
        detour: float,
    ) -> tuple[RoutingGraph, list[Leg]]:
        network = self._network(PATHS if request.mode == "walk" else ROADS, only_files)
        whole = [Bound(_BUDGET, detour)] * len(spans)
        if request.mode == "walk" or not only_files:
            return network, _legs(network, request, profile, stops, whole)
        budgets = np.where(spans > _LONG_DRIVE, _ON_A_LONG_DRIVE, _BEFORE_MAIN_ROADS).tolist()
        try:
            return network, _legs(network, request, profile, stops, [Bound(x, detour) for x in budgets])
        except NoWayError as error:
            if not error.is_exhausted:
                raise
            failure = error
        for tiles in self._corridors(profile, np.array([stop.point for stop in stops]), whole):
            try:
                return (network := self._corridor(tiles)), _legs(network, request, profile, stops, whole)
            except NoWayError as error:
                failure = error
        raise failure

    def _corridors(
        self, profile: RoutingProfile, points: Floats, bounds: list[Bound]
    ) -> Iterator[frozenset[mercantile.Tile]]:
        """The tiles along the way by the main roads, and then more of them."""
        network = self._network(MAIN_ROADS, True)
        snaps = [_main_roads_near(network, profile, point) for point in points]
        legs = find_legs(network, profile, points, snaps, bounds, True)
        graph = network.graph
        arms = graph.arms[[arm for leg in legs for arm in leg.arms]]
        lines = [graph.points[x["first"] : x["first"] + x["count"], :2] for x in arms]
        passed = shapely.get_coordinates(
            shapely.linestrings(np.concatenate(lines)).segmentize(_CORRIDORS[0][0])
        )
        # A ferry may land some way from its main road.
        landings = [line[[0, -1]] for line, arm in zip(lines, arms, strict=True) if arm["is_ferry"]]
        for width, radius in _CORRIDORS:
            areas = [around(point, width) for point in np.unique(passed.round(-2), axis=0)]
            areas += [around(point, radius) for ends in landings for point in ends]
            areas += [around(point, x.distance + radius) for point, x in zip(points, snaps, strict=True)]
            yield frozenset(tile for area in areas for tile in tiles_in(area, BLOCK_ZOOM))

    def _why(
        self,
        request: RouteRequest,
        profile: RoutingProfile,
        stops: list[Stop],
        spans: Floats,
        streaming: Streaming,
        error: NoWayError,
    ) -> str:
        if error.is_exhausted:
            return "the search gave up before it found one: add a point between them"
        detour = REACHES[streaming][1]
        size = f"{profile.height:g} m high, {profile.width:g} m wide and {profile.mass / 1000:g} t"
        for easier, why in (
            (
                RoutingProfile(ferries=profile.ferries, avoid=profile.avoid),
                f"the ways there are closed to a vehicle of {size}",
            ),
            (profile._replace(ferries=True), "the way there needs a ferry"),
            (profile._replace(avoid=frozenset()), "the way there is one of those to be avoided"),
        ):
            try:
                if easier != profile:
                    self._search(request, easier, stops, spans, streaming == "none", detour)
                    return why
            except (NoWayError, RefusedError):
                continue
        limit = (
            ""
            if streaming == "none"
            else f", with a detour of at most {detour / 1000:g} km{_WHERE[streaming]}"
        )
        if request.mode == "walk":
            return f"no paths, streets or ferries that are open on foot join them in this place's data{limit}"
        return (
            f"no roads or car ferries join them in this place's data{limit}, given one-way streets, barriers,"
            " private roads and turn restrictions"
        )


def _in_files(queries: MapQueries, points: Floats) -> bool:
    return bool(contains(queries.files_area, points).all())


def _profile_of(request: RouteRequest) -> RoutingProfile:
    if (spec := request.spec) is None or request.mode == "walk":
        return RoutingProfile(ferries=request.ferries, avoid=request.avoid)
    height, top_speed = getattr(spec, "height", 0.0), getattr(spec, "top_speed", np.inf)
    return RoutingProfile(
        height, spec.breadth, spec.length, spec.mass, top_speed, request.ferries, request.avoid
    )


def _legs(
    network: RoutingGraph,
    request: RouteRequest,
    profile: RoutingProfile,
    stops: list[Stop],
    bounds: list[Bound],
) -> list[Leg]:
    snaps = []
    for number, stop in enumerate(stops):
        if not (found := snap(network, profile, stop)):
            what = "path or street" if request.mode == "walk" else "road that the vehicle may use"
            raise RefusedError(
                f"no mapped {what} within {REACH / 1000:g} km of {request.position(number)}:"
                " choose a point nearer to one"
            )
        snaps.append(found)
    points = np.array([stop.point for stop in stops])
    snaps = connected(network, profile, stops, snaps)
    return find_legs(network, profile, points, snaps, bounds, request.mode == "walk")


def _main_roads_near(network: RoutingGraph, profile: RoutingProfile, point: Floats) -> Snap:
    """Several, since the nearest may be a motorway with no junction there."""
    for radius in _MAIN_RADII:
        near = nearby(network, point, radius)
        distances = np.where(network.graph.costs(profile)[near.arms] < np.inf, near.distances, np.inf)
        if (reach := distances.min(initial=np.inf) + _OTHER_MAIN_ROADS) <= radius:
            rows = np.flatnonzero(distances <= reach)
            spots = {
                int(near.arms[row]): Spot(
                    int(near.arms[row]), near.feet[row, 2], distances[row] / _TO_A_MAIN_ROAD
                )
                for row in rows[np.argsort(-distances[rows], kind="stable")]
            }
            return Snap(list(spots.values()), float(reach))
    raise NoWayError(0, is_exhausted=True)
