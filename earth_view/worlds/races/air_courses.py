"""A course of rings in the air, with a grid in formation before the first."""

import math
from itertools import pairwise

import numpy as np

from earth_view.tiles.place_data import PlaceData
from earth_view.worlds.autopilots.autopilot import Waypoint
from earth_view.worlds.races.lines import GEOD, RaceLine, gate_at, shifted, wrapped
from earth_view.worlds.races.models import GridSlot, RaceCourse, RaceRequest
from sim.specs import FlightSpec
from sim.vehicle_types import VehicleType
from terrain.arrays import Floats
from terrain.errors import RefusedError
from terrain.geodesy.mercator import to_map

# In metres.
LONGEST_AIR_COURSE, _SHORTEST_LEG = 200_000.0, 100.0
# One that starts at rest is taken to fly at this many m/s.
_SLOWEST = 30.0
# In seconds of flight: a ring's diameter, the least between rings on one leg, the run-up, and between rows.
_RING, _SPACING, _RUN_UP, _ROW = 1.0, 25.0, 6.0, 0.8
# A ring's foot is this many metres above all that lies within the second of the legs that meet at it.
_CLEARANCE, _CORRIDOR = 60.0, 150.0
# In metres, which is less than the cells of the obstacles' heights.
_SAMPLING = 25.0
# The steepest gradient from ring to ring, and the most radians that a ring is turned to the next leg.
_GRADIENT, _MOST_TURNED = 0.05, 0.7


def air_course(place_data: PlaceData, request: RaceRequest, design: VehicleType, slots: int) -> RaceCourse:
    spec = design.spec
    assert isinstance(spec, FlightSpec)
    speed = max(spec.start_speed, _SLOWEST)
    width, rings = max(_RING * speed, 5 * spec.breadth), _rings(place_data, request, _SPACING * speed)
    leaving, back, lengths = GEOD.inv(*rings[:-1, :2].T, *rings[1:, :2].T)
    arriving = np.radians([leaving[0], *(back + 180.0)])
    turns = np.append(wrapped(np.radians(leaving) - arriving[:-1]), 0.0)
    headings, distances = (
        arriving + (turns / 2).clip(-_MOST_TURNED, _MOST_TURNED),
        np.append(0.0, np.cumsum(lengths)),
    )
    first = GridSlot(longitude=rings[0, 0], latitude=rings[0, 1], altitude=0.0, heading=headings[0])
    grid = [x for x in _formation(first, spec, speed, width, slots) if place_data.has_data(x)]
    if not grid:
        raise RefusedError(
            "waypoints.0: the grid before it would be outside this place's data: start farther in"
        )
    ends = [(grid[-1].longitude, grid[-1].latitude), *rings[:, :2].tolist()]
    tops = [_highest(place_data, a, b) for a, b in pairwise(ends)]
    heights = np.fmax(np.maximum(tops, [*tops[1:], tops[-1]]) + _CLEARANCE + width / 2, rings[:, 2])
    rings[:, 2] = heights = (heights - _GRADIENT * np.abs(distances - distances[:, None])).max(axis=1)
    poses = [
        GridSlot(longitude=longitude, latitude=latitude, altitude=min(altitude, 15_000), heading=heading)
        for (longitude, latitude, altitude), heading in zip(rings.tolist(), headings.tolist(), strict=True)
    ]
    gates = [
        gate_at(shifted(x, 0.0, 0.0), width, width, at)
        for x, at in zip(poses, distances.tolist(), strict=True)
    ]
    # A helicopter's autopilot stops at its last waypoint.
    stops = [*gates, *([shifted(gates[-1], width, 0.0)] if spec.can_hover else [])]
    return RaceCourse(
        mode="fly",
        vehicle=design.id,
        distance=gates[-1].along,
        gates=gates,
        grid=[x.model_copy(update={"altitude": gates[0].altitude}) for x in grid],
        line=RaceLine(rings, distances).rows(),
        waypoints=[Waypoint(**x.position._asdict(), altitude=x.altitude) for x in stops],
    )


def _rings(place_data: PlaceData, request: RaceRequest, spacing: float) -> Floats:
    """Rows of longitude, latitude and the altitude that was asked for, which may be NaN."""
    for number, waypoint in enumerate(request.waypoints):
        if not place_data.has_data(waypoint):
            raise RefusedError(f"waypoints.{number}: it lies outside this place's data")
    given = np.array([(x.longitude, x.latitude, x.altitude) for x in request.waypoints], float)
    lengths = GEOD.inv(*given[:-1, :2].T, *given[1:, :2].T)[2]
    if lengths.min() < _SHORTEST_LEG:
        raise RefusedError(
            f"waypoints.{lengths.argmin() + 1}: should be {_SHORTEST_LEG:g} m or more from the one before"
        )
    if lengths.sum() > LONGEST_AIR_COURSE:
        raise RefusedError(
            f"waypoints: the way is {lengths.sum() / 1000:,.0f} km long, and an air race may be"
            f" {LONGEST_AIR_COURSE / 1000:g} km"
        )
    rows = [given[0]]
    for (a, b), length in zip(pairwise(given), lengths, strict=True):
        between = GEOD.npts(a[0], a[1], b[0], b[1], count) if (count := int(length / spacing) - 1) > 0 else []
        altitudes = np.linspace(a[2], b[2], len(between) + 2)[1:-1]
        rows += [
            *(np.array([*point, altitude]) for point, altitude in zip(between, altitudes, strict=True)),
            b,
        ]
    return np.array(rows)


def _formation(ring: GridSlot, spec: FlightSpec, speed: float, width: float, slots: int) -> list[GridSlot]:
    """All who fly straight on go through the ring, and meet nobody."""
    lane = 2.5 * max(spec.breadth, spec.length)
    abreast, pitch = max(int(width / lane), 1), max(_ROW * speed, 4 * spec.length)
    across = sorted(((i - (abreast - 1) / 2) * lane for i in range(abreast)), key=abs)
    return [shifted(ring, -_RUN_UP * speed - i // abreast * pitch, across[i % abreast]) for i in range(slots)]


def _highest(place_data: PlaceData, start: tuple[float, float], end: tuple[float, float]) -> float:
    """Of the land and the large buildings about the line between two longitudes and latitudes."""
    bearing, _, length = GEOD.inv(*start, *end)
    ahead, right = np.meshgrid(
        *(
            np.linspace(-_CORRIDOR, x + _CORRIDOR, math.ceil((x + 2 * _CORRIDOR) / _SAMPLING) + 1)
            for x in (length, 0)
        )
    )
    longitude, latitude = (np.full(ahead.size, x) for x in start)
    bearings = bearing + np.degrees(np.arctan2(right, ahead)).ravel()
    longitudes, latitudes, _ = GEOD.fwd(longitude, latitude, bearings, np.hypot(ahead, right).ravel())
    return float(place_data.obstacles.heights(to_map(latitude=latitudes, longitude=longitudes)).max())
