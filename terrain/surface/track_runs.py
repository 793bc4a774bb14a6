"""A tile's share of its railway tracks, as they lie on the surface that is drawn."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely

from terrain.arrays import Floats, Ints
from terrain.geodesy.mercator import TileGrid
from terrain.layout import ROAD
from terrain.roads.profiles import Profile
from terrain.roads.railways import RailTrack
from terrain.roads.road import STATION_SPACING

# In metres: the top of a rail over its ballast.
RAIL_TOP = 0.18
# In metres: the steps in which the bed is felt, and how far a long piece may stray from it.
_STEP, TOLERANCE = 1.5, 0.015
# The surface of a track lies no more than these metres over its profile.
SURFACE_SLACK = 0.6

Sampler = Callable[[Floats, Floats], tuple[Ints, Floats]]
"""It gives the surfaces and heights at some points, at or under some heights."""


class TrackRun(NamedTuple):
    """A stretch of one track, all on ballast or all in paving."""

    track: RailTrack
    chainage: Floats
    heights: Floats
    is_flush: bool

    def beside(self, left: float) -> Floats:
        return self.track.offset(self.track.at(self.chainage), left)


def track_runs(grid: TileGrid, tracks: Sequence[Profile], sample: Sampler) -> list[TrackRun]:
    """Each ends at the point where the next begins, also in another tile."""
    return [_thinned(run) for profile in tracks for run in _runs(grid, profile, sample)]


def _runs(grid: TileGrid, profile: Profile, sample: Sampler) -> Iterator[TrackRun]:
    track = profile.road
    assert isinstance(track, RailTrack)
    stations = track.stations.chainage
    steps = round(STATION_SPACING / _STEP)
    chainage = np.interp(
        np.arange((len(stations) - 1) * steps + 1) / steps, np.arange(len(stations)), stations
    )
    middles = (chainage[:-1] + chainage[1:]) / 2
    is_owned = grid.holds(track.at(middles))
    # Zero beyond the tile, one on ballast and two in paving.
    kinds, own = is_owned.astype(int), middles[is_owned]
    surfaces = sample(track.at(own), profile.at(own) + SURFACE_SLACK)[0]
    kinds[is_owned] = np.where(surfaces < 0, 0, 1 + ((surfaces == ROAD) | track.is_paved))
    for first, last in pairwise([0, *(np.flatnonzero(np.diff(kinds)) + 1), len(kinds)]):
        if kinds[first]:
            along = chainage[first : last + 1]
            points, graded = track.at(along), profile.at(along)
            drawn = sample(points, graded + SURFACE_SLACK)[1]
            heights = np.where(grid.holds(points) & (np.abs(drawn - graded) < SURFACE_SLACK), drawn, graded)
            yield TrackRun(track, along, heights, kinds[first] == 2)


def _thinned(run: TrackRun) -> TrackRun:
    """With only the points that its bends and its changes of grade need."""
    track = run.track
    nodes = track.stations.chainage[track.stations.vertices]
    section = shapely.simplify(
        shapely.linestrings(run.chainage, run.heights), TOLERANCE, preserve_topology=False
    )
    is_kept = np.isin(run.chainage, np.append(nodes, shapely.get_coordinates(section)[:, 0]))
    return run._replace(chainage=run.chainage[is_kept], heights=run.heights[is_kept])
