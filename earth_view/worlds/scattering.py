"""Random, free places for many vehicles about a point."""

import math
from collections.abc import Iterator
from typing import Annotated

import numpy as np
from pydantic import Field

from earth_view.models import GeoPose, PartialPose
from earth_view.tiles.feed import keys_around
from earth_view.tiles.place_data import PlaceData
from sim.core import WorldCore
from sim.kinds.registry import kind_of
from sim.specs import FlightSpec, Spec
from sim.traffic.network import LaneNetwork
from sim.vehicle_types import VehicleType
from terrain.arrays import Floats
from terrain.errors import RefusedError
from terrain.geodesy.frame import Frame
from terrain.layout import WATER

# Two vehicles start this many times the sum of their radii apart.
_ROOM = 1.4
# Random points are drawn in so many rounds, each of this many for each vehicle, and at least the third.
_ROUNDS, _DRAWS, _FEWEST_DRAWS = 20, 10, 500
# A flight starts clear of the terrain that it reaches in these seconds, in a layer this many metres deep.
_CLEAR_FOR, _LAYER = 60.0, 300.0

Spot = tuple[float, float, float, float]
"""x, y, z and heading."""


class ScatterRequest(PartialPose):
    count: Annotated[int, Field(ge=0)]
    radius: Annotated[float, Field(ge=10, le=20_000)]
    seed: Annotated[int, Field(ge=0)]


def scatter(
    place_data: PlaceData, vehicle: VehicleType, request: ScatterRequest, middle: GeoPose, taken: Floats
) -> Floats:
    """Rows of `spawn_rows`. `taken` has rows of latitude, longitude, altitude and radius."""
    place_data.check_inside(middle)
    frame, rng = Frame(**middle.position._asdict()), np.random.default_rng(request.seed)
    if isinstance(vehicle.spec, FlightSpec):
        spots, where = _in_the_air(place_data, frame, vehicle.spec, request, rng), "the air"
    elif kind_of(vehicle.spec).medium == "water":
        spots, where = _afloat(place_data, frame, vehicle.spec, request, rng), "the water"
    else:
        spots, where = _in_lanes(place_data, frame, request, rng), "the lanes"
    radius = math.hypot(vehicle.spec.length, vehicle.spec.breadth) / 2
    discs, found = _Discs(_ROOM * (radius + taken[:, 3].max(initial=radius))), np.zeros((request.count, 4))
    x, z = frame.to_locals(taken[:, 0].copy(), taken[:, 1].copy())
    for disc in np.column_stack([x, taken[:, 2], z, taken[:, 3]]).tolist():
        discs.add(*disc)
    for count in range(request.count):
        spot = next((spot for spot in spots if discs.has_room(*spot[:3], radius)), None)
        if spot is None:
            raise RefusedError(
                f"count: within {request.radius:g} m there is room in {where} for {count:,} of the type"
                f" {vehicle.id}, not {request.count:,}: widen the radius"
            )
        found[count] = spot
        discs.add(*spot[:3], radius)
    x, y, z, heading = found.T.copy()
    north = frame.north_offsets(x, z) if len(x) else x
    return np.column_stack([*frame.to_positions(x, z), y, heading + north, np.full(len(x), np.nan)])


def lane_network(place_data: PlaceData, frame: Frame, radius: float) -> LaneNetwork:
    """Of the tiles about a frame's anchor."""
    tiles = place_data.new_traffic_feed().gather(set(keys_around(frame.anchor, radius)), wait=True) or {}
    return LaneNetwork.from_tiles([tiles[key] for key in sorted(tiles)], frame)


class _Discs:
    def __init__(self, widest_gap: float) -> None:
        self._side = widest_gap
        self._cells: dict[tuple[float, float], list[Spot]] = {}

    def add(self, x: float, y: float, z: float, radius: float) -> None:
        self._cells.setdefault((x // self._side, z // self._side), []).append((x, y, z, radius))

    def has_room(self, x: float, y: float, z: float, radius: float) -> bool:
        cells = ((x // self._side + i, z // self._side + j) for i in (-1, 0, 1) for j in (-1, 0, 1))
        others = (other for cell in cells for other in self._cells.get(cell, ()))
        return all(math.dist(other[:3], (x, y, z)) > _ROOM * (radius + other[3]) for other in others)


def _in_lanes(
    place_data: PlaceData, frame: Frame, request: ScatterRequest, rng: np.random.Generator
) -> Iterator[Spot]:
    nodes = lane_network(place_data, frame, request.radius).nodes
    nodes = nodes[nodes["can_stop"] & nodes["leads_on"] & (np.hypot(nodes["x"], nodes["z"]) < request.radius)]
    yield from nodes[rng.permutation(len(nodes))][["x", "bottom", "z", "heading"]].tolist()


def _afloat(
    place_data: PlaceData, frame: Frame, spec: Spec, request: ScatterRequest, rng: np.random.Generator
) -> Iterator[Spot]:
    terrain, feed = place_data.new_terrain()
    world = WorldCore(frame, terrain)
    for x, z, headings in _draws(place_data, frame, request, rng):
        degrees = frame.to_positions(x, z)
        surfaces, levels, *_ = place_data.queries.sample(*degrees, None, layers=False, wait=True)
        for spot in np.column_stack([x, levels, z, headings])[surfaces == WATER].tolist():
            feed.load(keys_around(frame.to_position(spot[0], spot[2]), spec.length))
            if kind_of(spec).can_float(spec, world.bare_context(), spot[0], spot[2], spot[3]):
                yield spot


def _in_the_air(
    place_data: PlaceData, frame: Frame, spec: FlightSpec, request: ScatterRequest, rng: np.random.Generator
) -> Iterator[Spot]:
    for draws in _draws(place_data, frame, request, rng):
        for x, z, heading in np.transpose(draws).tolist():
            start = GeoPose(**frame.to_position(x, z)._asdict(), heading=heading + frame.north_offset(x, z))
            highest = place_data.highest_ahead(start, _CLEAR_FOR * spec.start_speed)
            yield x, highest + spec.start_clearance + rng.uniform(0, _LAYER), z, heading


def _draws(
    place_data: PlaceData, frame: Frame, request: ScatterRequest, rng: np.random.Generator
) -> Iterator[tuple[Floats, Floats, Floats]]:
    """x, z and headings, spread evenly over the part of the disc that has data."""
    for _ in range(_ROUNDS):
        shares, bearings, headings = rng.random((3, max(_DRAWS * request.count, _FEWEST_DRAWS)))
        points = request.radius * np.sqrt(shares) * np.exp(1j * math.tau * bearings)
        is_inside = place_data.holds(*frame.to_positions(points.real.copy(), points.imag.copy()))
        yield points.real[is_inside], points.imag[is_inside], math.tau * headings[is_inside]
