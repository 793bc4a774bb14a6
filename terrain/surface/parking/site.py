"""A car park and what is in and around it, in metres from its corner. It is the same whichever tile asks."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import shapely

from terrain.arrays import Bounds, Floats, Geometry, unit
from terrain.geodesy.mercator import ground_scale
from terrain.roads.joints import Joints
from terrain.roads.road import Road
from terrain.sources.osm.features import Feature, FeatureKind, is_car_park
from terrain.sources.osm.source import Queryable
from terrain.surface.parking.traffic import swept_areas

# In metres: how far around a car park things matter, and the room that is kept to walls and barriers.
SURROUNDINGS = 12.0
_WALL_GAP, _BARRIER_GAP = 0.15, 0.5
# A road that ends in a car park leads on for this many metres.
_ENTRANCE = 6.0


class ParkingSite(NamedTuple):
    origin: Floats
    scale: float
    outline: Geometry
    roads: list[tuple[Road, Geometry]]
    """Those on the ground, each with its line."""
    paving: Geometry
    """Of those roads, with their sidewalks."""
    traffic: Geometry
    obstacles: Geometry
    rivals: Geometry
    """The car parks that go before it where they overlap."""


def precedence(car_park: Feature) -> tuple[float, int]:
    """The smaller goes first, as the more exact."""
    return car_park.shape.area, car_park.id


def kerb_reach(road: Road) -> float:
    return road.half_width + max(road.section.sidewalks)


def parking_site(
    car_park: Feature, index: Queryable, roads_in: Callable[[Bounds], Sequence[Road]]
) -> ParkingSite:
    origin = np.array(car_park.shape.bounds[:2])
    scale = ground_scale(origin[1])
    around = car_park.shape.buffer(SURROUNDINGS / scale, 2)
    shapely.prepare(around)

    def local(shapes: Geometry) -> Geometry:
        return shapely.transform(shapes, lambda points: (points - origin) * scale)

    def merged(shapes: Sequence[Geometry], margin: float = 0.0) -> Geometry:
        near = np.array(shapes, object)
        near = local(shapely.clip_by_rect(near[shapely.intersects(around, near)], *around.bounds))
        return shapely.union_all(shapely.buffer(near, margin, quad_segs=2))

    roads = [road for road in roads_in(around.bounds) if around.intersects(road.line)]
    joints, roads = Joints(roads), [road for road in roads if road.is_on_ground]
    paving = merged(
        [_led_on(road, joints).buffer(kerb_reach(road) / road.scale, 2, cap_style="flat") for road in roads]
    )
    buildings = [
        x.shape for x in index.query(FeatureKind.BUILDING, around.bounds) if x.tags["building"] != "roof"
    ]
    barriers = [x.shape for x in index.query(FeatureKind.BARRIER, around.bounds)]
    rivals = [
        other.shape
        for other in index.query(FeatureKind.PAVING, around.bounds)
        if is_car_park(other.tags) and precedence(other) < precedence(car_park)
    ]
    obstacles = shapely.union_all([merged(buildings, _WALL_GAP), merged(barriers, _BARRIER_GAP)])
    return ParkingSite(
        origin,
        scale,
        local(car_park.shape),
        [(road, local(road.line)) for road in roads],
        paving,
        merged(swept_areas(roads, joints)),
        obstacles.difference(paving),
        merged(rivals),
    )


def _led_on(road: Road, joints: Joints) -> Geometry:
    first, last = (
        [] if joints.others_at(road, end) else [tip + unit(tip - before) * _ENTRANCE / road.scale]
        for end, (tip, before) in ((0, road.points[:2]), (-1, road.points[:-3:-1]))
    )
    return shapely.linestrings([*first, *road.points, *last])
