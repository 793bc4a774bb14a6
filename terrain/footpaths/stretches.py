"""The points of a tile's lines at which people do walk, and how many of them."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from terrain.arrays import Bools, Floats, Ints, Records, distances_along, leftward, lengths
from terrain.footpaths.lines import CROSSING, INSET, PRECINCT, RAISED, SIDEWALK
from terrain.footpaths.probing import Prober, lane_clearances
from terrain.geodesy.mercator import TileGrid
from terrain.layout import ROAD
from terrain.sampling.traffic_tile import TrafficTile
from terrain.scenery.towns import HAS_SIDEWALKS, Town

# How busy a sidewalk is, by the share of the land under buildings. Other kinds of line have a factor.
_DEMAND = {0.0: 0.02, HAS_SIDEWALKS: 0.06, 0.2: 0.3, 0.4: 1.0}
_PATH_FACTOR, _PRECINCT_FACTOR, _LEAST_IN_PRECINCT = 0.5, 4.0, 0.5
# A square is as busy as the streets within this many metres.
_AROUND = 25.0 * np.array([(0, 0), (1, 0), (0, 1), (-1, 0), (0, -1)])
# Outside a town, people walk beside a road only within these metres of a crossing.
_BY_CROSSING = 8.0
# From one point to the next, a way may rise by a step of these metres and by a slope, and swerve by the last.
_STEP, _STEEPEST, _STEEPEST_STEPS, _SWERVE = 0.2, 0.4, 1.0, 0.65
# Someone whose middle is this many metres from where cars pass is off the road.
OFF_ROAD = 0.45


class Stretches(NamedTuple):
    """Each array has a row for each point. Those of a stretch follow one another, and can be walked."""

    points: Floats
    probes: Records
    kinds: Ints
    numbers: Ints
    """Of their stretches."""
    chainage: Floats
    """In metres, running on through all stretches."""
    clearances: Floats
    is_on_road: Bools
    leads_out: Bools
    demands: Floats


def walkable_stretches(
    grid: TileGrid, stations: Records, is_dropped: Bools, prober: Prober, traffic: TrafficTile, town: Town
) -> Stretches:
    rows = np.flatnonzero(~is_dropped)
    probes = prober(stations[rows])
    is_kept = ~np.isnan(probes["height"]) & ~_lacks_sidewalk(stations[rows], probes, town, grid.scale)
    rows, probes = rows[is_kept], probes[is_kept]
    own = stations[rows]
    kinds, points = own["kind"], own["point"] - leftward(own["ahead"]) * probes["shift"][:, None] / grid.scale
    chainage = distances_along(points)[: len(points)] * grid.scale
    steepest = np.where(kinds[1:] == RAISED, _STEEPEST_STEPS, _STEEPEST)
    goes_on = (
        (np.diff(rows) == 1) & (np.diff(own["line"]) == 0) & (np.abs(np.diff(probes["shift"])) < _SWERVE)
    )
    goes_on &= np.abs(np.diff(probes["height"])) < _STEP + steepest * np.diff(chainage)
    clearances = lane_clearances(points, probes["height"], traffic, grid.scale)
    is_within = np.convolve(np.diff(stations["line"]) == 0, [1, 1])[rows] == 2
    is_on_road = (clearances < OFF_ROAD) | ((kinds >= CROSSING) & is_within)
    numbers = np.cumsum(np.append(False, ~goes_on))[: len(points)]
    demands = _demands(points, kinds, town, grid.scale)
    leads_out = np.abs(own["point"] - grid.centre).max(axis=1, initial=0.0) > grid.size / 2 - 2 * INSET
    return Stretches(points, probes, kinds, numbers, chainage, clearances, is_on_road, leads_out, demands)


def _lacks_sidewalk(stations: Records, probes: Records, town: Town, scale: float) -> Bools:
    points = stations["point"]
    lacks: Bools = (stations["kind"] == SIDEWALK) & (probes["surface"] != ROAD)
    lacks[lacks] = town.density(points[lacks]) <= HAS_SIDEWALKS
    crossings = cKDTree(points[stations["kind"] >= CROSSING])
    lacks[lacks] = np.isinf(crossings.query(points[lacks], distance_upper_bound=_BY_CROSSING / scale)[0])
    return lacks


def _demands(points: Floats, kinds: Ints, town: Town, scale: float) -> Floats:
    shares = town.density((points[:, None] + _AROUND / scale).reshape(-1, 2)).reshape(-1, len(_AROUND))
    usual = np.interp((shares.mean(axis=1) + shares.max(axis=1)) / 2, list(_DEMAND), list(_DEMAND.values()))
    others = np.where((kinds == SIDEWALK) | (kinds >= CROSSING), usual, _PATH_FACTOR * usual)
    return np.asarray(np.where(kinds == PRECINCT, _PRECINCT_FACTOR * usual.clip(_LEAST_IN_PRECINCT), others))


def metres_apart(stretches: Stretches, pairs: Ints, scale: float) -> Floats:
    return lengths(stretches.points[pairs[:, 1]] - stretches.points[pairs[:, 0]]) * scale
