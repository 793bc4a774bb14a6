"""Grading, as one sparse least-squares problem for a height at each vertex and a crossfall at each station.

A road is level across, except as far as it must tilt to be one surface with the roads that it overlaps.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from terrain.arrays import Floats
from terrain.roads.grading.constraints import bore_limits, limits_of
from terrain.roads.grading.least_squares import solve_some, solve_within, squared
from terrain.roads.grading.overlaps import find_overlaps
from terrain.roads.grading.rows import Rows, bend_rows, rows_of, slope_rows, surface_rows
from terrain.roads.grading.site import LEAST_DOUBT, Site
from terrain.roads.grading.standards import steepest_grades
from terrain.roads.grading.targets import targets_of
from terrain.roads.network import Network
from terrain.roads.railways import RAIL_STANDARDS

# Bumps shorter than about 2π times these lengths, in metres, are smoothed away on the best DEM.
_ROAD_STIFFNESS = 14.0
_STIFFNESS_BY_CLASS = {
    **{"runway": 120.0, "taxiway": 50.0, "motorway": 45.0, "trunk": 30.0, "primary": 20.0},
    **{"secondary": 18.0, "service": 9.0, "track": 9.0},
    **{kind: standard.stiffness for kind, standard in RAIL_STANDARDS.items()},
}
# Pulls a bridge or tunnel straight between its ends, in metres.
_TENSION = 4.0
# A railway's, as a share of its stiffness. With less, a viaduct would go on climbing as its ramp does.
_RAIL_TENSION = 0.6
# A crossfall costs as much as a miss of the ground by this many stiffness lengths times it.
_TILT_COST = 3.0
# A crossfall runs out over about this many metres.
_TILT_RUNOUT = 5.0
# Humps are told from a line that is this many times as stiff as the road.
_HUMP_STIFFNESS = 3.0
# What a miss of one metre costs, where a metre of road that misses the best DEM by as much costs one.
_MEETING_WEIGHT = 3e3
_ADJOINING_WEIGHT = 10.0


class Grading(NamedTuple):
    heights: Floats
    """For each vertex."""
    crossfalls: Floats
    """For each station, the rise per metre to the left."""


def grade(network: Network, site: Site) -> Grading:
    stiffness = network.per_edge([_STIFFNESS_BY_CLASS.get(r.kind, _ROAD_STIFFNESS) for r in network.roads])
    bends = bend_rows(network, stiffness)
    slopes, steepest = slope_rows(network), steepest_grades(network)
    tension = sparse.diags(_TENSION * np.sqrt(network.edge_lengths)) @ slopes
    targets = targets_of(network, site, slopes, steepest, squared(tension, _HUMP_STIFFNESS**2 * bends))
    # On the ground it would flatten a road's free end, if it did not slacken with the DEM's hold.
    on_ground = network.per_edge([road.is_on_ground for road in network.roads])
    slack = np.where(on_ground, LEAST_DOUBT / targets.doubt[network.edges].mean(axis=1), 1.0)
    is_rail = network.per_edge([road.is_railway for road in network.roads]) > 0
    slack = np.where(is_rail & (on_ground == 0), _RAIL_TENSION * stiffness / _TENSION, slack)
    overlaps = find_overlaps(network)
    gaps = surface_rows(network, overlaps.first) - surface_rows(network, overlaps.second)
    meetings = (
        sparse.diags(np.sqrt(_MEETING_WEIGHT * overlaps.meet + _ADJOINING_WEIGHT * overlaps.adjoin)) @ gaps
    )
    weights, heights = (np.pad(x, (0, network.station_count)) for x in (targets.weights, targets.heights))
    smoothness = squared(sparse.diags(slack) @ tension, bends, meetings, *_tilts(network, stiffness))
    limits = limits_of(network, site, slopes, steepest, targets, overlaps, gaps)
    problem = sparse.diags(weights) + smoothness, weights * heights
    solved = solve_within(*problem, limits)
    if (bores := bore_limits(overlaps, gaps, solved)).shortfalls(solved).any():
        is_free = np.pad(network.is_bored, (0, network.station_count))
        solved = solve_some(*problem, [*limits, bores], solved, is_free)
    return Grading(*np.split(solved, [len(network)]))


def _tilts(network: Network, stiffness: Floats) -> list[Rows]:
    """The crossfall at both ends of each edge, and its change along the edge."""
    ends, root = len(network) + network.edge_stations, np.sqrt(network.edge_lengths)[:, None]
    cost = _TILT_COST * stiffness[:, None]
    change = rows_of(network, ends, cost * _TILT_RUNOUT / root * [-1.0, 1.0])
    return [change, *(rows_of(network, ends[:, [end]], cost * root / 2) for end in (0, 1))]
