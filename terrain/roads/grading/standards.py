"""The grades that roads are built to, by their class and their `incline`."""

import numpy as np

from terrain.arrays import Floats, smoothstep
from terrain.roads.network import Network
from terrain.roads.railways import RAIL_STANDARDS
from terrain.roads.road import Road
from terrain.sources.osm.measures import parse_incline

_STEEPEST = 0.19
_STEEPEST_BY_CLASS = {"service": 0.27, "track": 0.35}
_STEEPEST_BY_CLASS |= {kind: x.steepest_grade for kind, x in RAIL_STANDARDS.items()}
# What design manuals allow in mountains, and a little more for roads that are older than those.
_USUAL = 0.16
_USUAL_BY_CLASS = {
    **{"runway": 0.025, "taxiway": 0.03, "motorway": 0.07, "trunk": 0.09, "primary": 0.10},
    **{"secondary": 0.12, "tertiary": 0.14, **_STEEPEST_BY_CLASS},
    **{kind: x.usual_grade for kind, x in RAIL_STANDARDS.items()},
}
# The trend errs by about the doubt over this many metres.
_TREND_RUN = 400.0
# From what trend a road is on a climb, and from what trend it surely is. It does not dip there.
_CLIMB = (0.02, 0.04)
# An `incline` is the steepest of its way. One shorter than these metres has at least this share all along,
_RAMP_LENGTH, _RAMP_SHARE = 200.0, 0.6
# as far as the DEM could have missed that rise, by so many doubts.
_RAMP_DOUBTS = 2.0


def steepest_grades(network: Network) -> Floats:
    """For each edge, what no ground makes it exceed."""
    return network.per_edge(
        [max(_STEEPEST_BY_CLASS.get(road.kind, _STEEPEST), _incline(road)[1]) for road in network.roads]
    )


def usual_grades(network: Network, trend: Floats, doubt: Floats) -> tuple[Floats, Floats]:
    """The least and the greatest grade to expect of each edge, in its direction.

    `trend` is the ground's grade over some hundreds of metres, which even a coarse DEM has about right.
    `doubt` is the DEM's error at each edge.
    """
    way, tagged = network.per_edge([_incline(road) for road in network.roads]).T
    usual = network.per_edge([_USUAL_BY_CLASS.get(road.kind, _USUAL) for road in network.roads])
    steepest = np.where(tagged > 0, tagged, np.maximum(usual, np.abs(trend) - doubt / _TREND_RUN))
    # Many mappers give an incline whichever way they drew the road.
    is_told = (way != 0) & (way * trend > -_CLIMB[0])
    upward = np.where(is_told, way, np.sign(trend))
    runs = network.per_edge([road.stations.chainage[-1] for road in network.roads])
    ramp = np.minimum(_RAMP_SHARE * tagged, way * trend + _RAMP_DOUBTS * doubt / np.maximum(runs, 1.0))
    steady = steepest * (smoothstep(*_CLIMB, np.abs(trend)) - 1)
    gentlest = np.where(is_told, ramp * (runs < _RAMP_LENGTH), steady)
    return np.where(upward < 0, -steepest, gentlest), np.where(upward < 0, -gentlest, steepest)


def _incline(road: Road) -> tuple[int, float]:
    return parse_incline(road.feature.tags["incline"]) if "incline" in road.feature.tags else (0, 0.0)
