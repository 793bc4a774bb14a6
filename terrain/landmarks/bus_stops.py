"""A bus stop's sign and shelter, beside its road and facing it."""

import math
from collections.abc import Sequence

import numpy as np
import shapely

from terrain.arrays import cross, leftward, unit
from terrain.landmarks.assembly import GREEN, STEEL, WHITE, YELLOW, Assembly, Footing, revolved
from terrain.landmarks.siting import Siting
from terrain.roads.road import Road
from terrain.scenery.parts import chance
from terrain.scenery.props import cuboid
from terrain.sources.osm.features import Feature, is_set
from terrain.surface.verges import FOOTING

# In metres: a stop farther from any road is underground, or on a road that the map lacks.
_ROAD_REACH = 15.0
# Vector tiles do not say which stops have a shelter. In Liechtenstein and Monaco, about this share do.
_SHELTERED = 0.35
# In metres: half a shelter's length and depth, its height, and the places tried from the sign and the kerb.
_HALF_LENGTH, _HALF_DEPTH, _EAVES = 1.8, 0.7, 2.3
_SHELTER_SPOTS = [(along, back) for back in (1.4, 2.2, 3.4) for along in (3.0, -3.0)]
_FRAME, _PANES, _BENCH = (62, 68, 74), (150, 176, 182), (150, 108, 66)


def add_bus_stop(assembly: Assembly, siting: Siting, stop: Feature, roads: Sequence[Road]) -> None:
    gaps = shapely.distance([road.line for road in roads], stop.shape) * assembly.scale
    if not len(gaps) or gaps.min() > _ROAD_REACH:
        return
    road, point = roads[int(gaps.argmin())], shapely.get_coordinates(stop.shape)[0]
    chainage = road.line.project(stop.shape) * road.scale
    behind, middle, ahead = road.at(chainage + np.array([-1.0, 0.0, 1.0]))
    along = unit(ahead - behind)
    # One that is mapped on the road's own line serves the way's direction.
    offset = float(cross(along, point - middle)) * assembly.scale
    outward = leftward(along) * (1 if (offset > 0 if abs(offset) > 0.3 else road.keep_left) else -1)
    kerb = middle + outward * road.half_width / assembly.scale
    heading, is_own = math.atan2(*-outward), bool(siting.grid.holds(point))
    if sign := siting.stand(kerb + outward * max(0.6, abs(offset) - road.half_width) / assembly.scale, 0.1):
        _add_sign(assembly, sign._replace(heading=heading, is_own=is_own))
    for forward, back in _SHELTER_SPOTS if _has_shelter(stop) else ():
        spot = kerb + (along * forward + outward * back) / assembly.scale
        length = np.linspace(-1, 1, 3)[:, None] * along * (_HALF_LENGTH - 0.4) / assembly.scale
        if siting.is_clear(spot + length, _HALF_DEPTH + 0.1):
            _add_shelter(assembly, siting.exactly(spot, heading)._replace(is_own=is_own))
            return


def _has_shelter(stop: Feature) -> bool:
    return bool(chance(np.array([stop.id]), 6)[0] < _SHELTERED) if stop.clip else is_set(stop.tags, "shelter")


def _add_sign(assembly: Assembly, at: Footing) -> None:
    assembly.box(at, (-0.04, -0.04, -FOOTING), (0.04, 0.04, 2.45), STEEL, is_small=True)
    assembly.draw(at, cuboid((-0.06, -0.16, 1.2), (0.06, 0.16, 1.75)), WHITE, is_small=True)
    for radius, half, colour in ((0.3, 0.015, GREEN), (0.22, 0.03, YELLOW)):
        disc = revolved([(0, -half), (radius, 0), (0, half)])[..., [2, 0, 1]]
        assembly.draw(at, np.add(disc, (0.0, 0.0, 2.72)), colour, is_small=True)


def _add_shelter(assembly: Assembly, at: Footing) -> None:
    """It is open to the road, which is ahead of it."""
    x, y = _HALF_LENGTH, _HALF_DEPTH
    for low, high, colour in (
        ((-x, -y, -2 * FOOTING), (x, 0.05 - y, _EAVES), _PANES),
        ((-x - 0.04, -y, -2 * FOOTING), (0.04 - x, 0.4 * y, _EAVES), _FRAME),
        ((x - 0.04, -y, -2 * FOOTING), (x + 0.04, 0.4 * y, _EAVES), _FRAME),
        ((-x - 0.15, -y - 0.1, _EAVES), (x + 0.15, y + 0.1, _EAVES + 0.12), _FRAME),
        ((0.4 - x, 0.05 - y, 0.42), (x - 0.4, 0.45 - y, 0.48), _BENCH),
    ):
        assembly.box(at, low, high, colour, is_small=True)
