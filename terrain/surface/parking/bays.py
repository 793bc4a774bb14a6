"""The bays of a tile: those stalls of car parks and streets that a car can really stand in."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import shapely

from terrain.arrays import Bools, Floats, Geometry, Ints, lattice, lengths
from terrain.geodesy.mercator import TileGrid, true_heading
from terrain.layout import OUTSIDE, WATER
from terrain.roads.joints import Joints
from terrain.roads.profiles import Profiles
from terrain.sources.osm.features import FeatureKind, is_car_park
from terrain.sources.osm.source import Queryable
from terrain.surface.buildings import Prism
from terrain.surface.parking.lots import lot_stalls
from terrain.surface.parking.site import parking_site, precedence
from terrain.surface.parking.stalls import CAR_LENGTH, CAR_WIDTH, Stalls, meets
from terrain.surface.parking.streets import street_stalls
from terrain.surface.parking.traffic import swept_areas
from terrain.surface.relief import TUNNEL_HEIGHT, Relief

# In metres: stalls farther apart cannot be in each other's way, and roads farther off do not bear on one.
_STALL_REACH, _ROAD_REACH = 12.0, 30.0
# Anything larger, in m², is a mistake in the map.
_LARGEST_CAR_PARK = 1e6
_STEEPEST = math.tan(math.radians(14))
# In metres: how far the ground under a car may be from a plane, which allows for a kerb.
_ROUGHEST = 0.12
# In metres: the room that a car needs over the ground, under a deck's surface, and beside a deck or tunnel.
_HEADROOM, _DECK_ROOM, _STRUCTURE_GAP = 2.4, 3.6, 1.3
_PROBES = lattice(np.linspace(-0.5, 0.5, 5) * CAR_LENGTH, np.linspace(-0.5, 0.5, 3) * CAR_WIDTH)


class Bays(NamedTuple):
    stalls: Stalls
    heights: Floats
    is_painted: Bools

    @property
    def poses(self) -> Floats:
        """Rows of map x, map y, height and the true heading of the nose."""
        headings = [true_heading(*pair) for pair in zip(self.stalls.middles, self.stalls.noses, strict=True)]
        return np.column_stack([self.stalls.middles, self.heights, headings])


def planned_stalls(grid: TileGrid, index: Queryable, profiles: Profiles) -> tuple[Stalls, Bools]:
    """Those about a tile that are in the way of no traffic and of no other, and which are in car parks.

    A stall yields to any that goes before it, kept or not, so neighbouring tiles come to the same answer.
    """
    near = grid.padded(_STALL_REACH / grid.scale)
    car_parks = [
        feature
        for feature in index.query(FeatureKind.PAVING, near)
        if is_car_park(feature.tags) and feature.shape.area * grid.scale**2 < _LARGEST_CAR_PARK
    ]
    roads = profiles.roads(grid.padded((_STALL_REACH + _ROAD_REACH) / grid.scale))
    joints, roads = Joints(roads), sorted((x for x in roads if x.is_on_ground), key=lambda road: road.key)
    groups = [
        lot_stalls(parking_site(x, index, profiles.roads), x.tags) for x in sorted(car_parks, key=precedence)
    ]
    groups += [street_stalls(road, joints) for road in roads if "parking" in "".join(road.feature.tags)]
    stalls = Stalls.joined(groups)
    owners = np.repeat(np.arange(len(groups)), [group.total for group in groups])

    cars = stalls.cars(grid.scale)
    lines = np.array([road.line for road in roads], object)
    passing = np.unique(shapely.STRtree(cars).query(lines, "dwithin", _ROAD_REACH / grid.scale)[0])
    is_kept = ~meets(cars, swept_areas([roads[i] for i in passing], joints))
    is_kept[_yielding(cars, stalls.exits(grid.scale), owners)] = False
    return stalls.only(is_kept), owners[is_kept] < len(car_parks)


def _yielding(cars: Geometry, exits: Geometry, owners: Ints) -> Ints:
    tree = shapely.STRtree(cars)
    touching, blocking = tree.query(cars, "intersects"), tree.query(exits, "intersects")
    pairs = np.hstack(
        [touching[:, touching[0] != touching[1]], blocking[:, owners[blocking[0]] != owners[blocking[1]]]]
    )
    return np.asarray(pairs.max(axis=0))


def usable_bays(
    planned: tuple[Stalls, Bools],
    scale: float,
    ground: Callable[[Floats], tuple[Ints, Floats]],
    relief: Relief,
    solids: Sequence[Prism],
    hazards: Sequence[Geometry],
) -> Bays:
    """`ground` gives surfaces and heights at map points. No car stands on a hazard, at whatever height."""
    stalls, is_painted = planned
    probes = stalls.points(_PROBES, scale).reshape(-1, 2)
    surfaces, under = ground(probes)
    surfaces, under = surfaces.reshape(-1, len(_PROBES)), under.reshape(-1, len(_PROBES))
    heights = under[:, len(_PROBES) // 2]
    is_usable = _is_even(under) & ~np.isin(surfaces, (WATER, OUTSIDE)).any(axis=1)
    for bed, lowest, highest in (
        (relief.bridges, -_DECK_ROOM, 1.0),
        (relief.tunnels, -_DECK_ROOM, TUNNEL_HEIGHT - 0.5),
    ):
        gaps, levels = (values.reshape(under.shape) for values in bed(probes)[:2])
        is_usable &= ~((gaps < _STRUCTURE_GAP) & (under > levels + lowest) & (under < levels + highest)).any(
            axis=1
        )
    shapes = np.array([prism.shape for prism in solids], object)
    bottoms, tops = np.reshape([prism[1:] for prism in solids], (-1, 2)).T
    for areas in (stalls.cars(scale), stalls.exits(scale)):
        solid, stall = shapely.STRtree(areas).query(shapes, "intersects")
        is_level = (bottoms[solid] < under[stall].max(axis=1) + _HEADROOM) & (
            tops[solid] > heights[stall] - _HEADROOM
        )
        is_usable[stall[is_level]] = False
        is_usable &= ~meets(areas, hazards)
    return Bays(stalls.only(is_usable), heights[is_usable], is_painted[is_usable])


def _is_even(under: Floats) -> Bools:
    """By the plane that best fits the heights at the probes, which lie evenly about the middle."""
    rises = under - under.mean(axis=1, keepdims=True)
    slopes = rises @ _PROBES / (_PROBES**2).sum(axis=0)
    return np.asarray(
        (lengths(slopes) < _STEEPEST) & (np.abs(rises - slopes @ _PROBES.T).max(axis=1) < _ROUGHEST)
    )
