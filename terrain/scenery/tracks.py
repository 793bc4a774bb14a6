"""Rails and sleepers. On ballast the rails stand proud, and in paving they lie flush."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely

from terrain.arrays import Floats, Ints, quads, with_heights
from terrain.geodesy.mercator import TileGrid
from terrain.layout import ROAD
from terrain.roads.profiles import Profile
from terrain.roads.railways import RailTrack
from terrain.roads.road import STATION_SPACING
from terrain.scenery.ground_parts import BALLAST
from terrain.scenery.parts import Finish, Part, coloured, facade, merge, solid

# In metres over the bed: the sleepers, and the top of a rail.
_SLEEPER_TOP, RAIL_TOP = 0.05, 0.18
# In metres: a rail's head, a grooved rail's, how far sleepers jut out, and their spacing.
_HEAD, _GROOVED, _OVERHANG, _SPACING = 0.075, 0.12, 0.55, 0.6
# In metres: the steps in which the bed is felt, and how far a long piece may stray from it.
_STEP, _TOLERANCE = 1.5, 0.015
# The surface of a track lies no more than these metres over its profile.
SURFACE_SLACK = 0.6
_RUST, _STEEL, _GROOVE = (104, 76, 60), (196, 196, 200), (52, 50, 50)

Sampler = Callable[[Floats, Floats], tuple[Ints, Floats]]


class _Run(NamedTuple):
    """A stretch of one track, all on ballast or all in paving."""

    track: RailTrack
    chainage: Floats
    heights: Floats
    is_flush: bool

    def beside(self, left: float) -> Floats:
        return self.track.offset(self.track.at(self.chainage), left)


def track_parts(grid: TileGrid, tracks: Sequence[Profile], sample: Sampler) -> dict[str, Part]:
    """By the part of the mesh that each joins. `sample` gives the surfaces and heights that are drawn."""
    runs = [_straightened(run) for profile in tracks for run in _runs(grid, profile, sample)]
    raised, flush = ([run for run in runs if run.is_flush == x] for x in (False, True))
    return {
        "structures": merge([_sleepers(run) for run in raised]),
        "furniture": merge([part for run in raised for part in _rails(run)]),
        "markings": merge([part for run in flush for part in _flush_rails(run, sample)]),
    }


def _runs(grid: TileGrid, profile: Profile, sample: Sampler) -> Iterator[_Run]:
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
            yield _Run(track, along, heights, kinds[first] == 2)


def _straightened(run: _Run) -> _Run:
    """With only the points that its bends and its changes of grade need."""
    track = run.track
    nodes = track.stations.chainage[track.stations.vertices]
    section = shapely.simplify(
        shapely.linestrings(run.chainage, run.heights), _TOLERANCE, preserve_topology=False
    )
    is_kept = np.isin(run.chainage, np.append(nodes, shapely.get_coordinates(section)[:, 0]))
    return run._replace(chainage=run.chainage[is_kept], heights=run.heights[is_kept])


def _strip(left: Floats, right: Floats) -> Floats:
    return quads(right[:-1], right[1:], left[1:], left[:-1])


def _sleepers(run: _Run) -> Part:
    """The page draws them on a strip, by the count of sleepers along it and the half gauges across it."""
    gauge, counts = run.track.gauge, run.chainage / _SPACING
    sides = (gauge / 2 + _OVERHANG) * np.array([1, -1])
    corners = _strip(*(with_heights(run.beside(left), run.heights + _SLEEPER_TOP) for left in sides))
    rows = ((counts - np.floor(counts[0]), 2 * left / gauge, 0.0, Finish.SLEEPERS) for left in sides)
    return facade(corners, BALLAST, _strip(*(np.column_stack(np.broadcast_arrays(*row)) for row in rows)))


def _rails(run: _Run) -> Iterator[Part]:
    for inner in (run.track.gauge / 2, -run.track.gauge / 2 - _HEAD):
        left, right = run.beside(inner + _HEAD), run.beside(inner)
        feet, heads = ([with_heights(x, run.heights + up) for x in (left, right)] for up in (0.0, RAIL_TOP))
        yield solid(_strip(*heads), _STEEL)
        yield solid(np.concatenate([_strip(feet[0], heads[0]), _strip(heads[1], feet[1])]), _RUST)


def _flush_rails(run: _Run, sample: Sampler) -> Iterator[Part]:
    for inner in (run.track.gauge / 2, -run.track.gauge / 2 - _GROOVED):
        edges = run.beside(inner + _GROOVED), run.beside(inner)
        heights = sample(edges[0], run.heights + SURFACE_SLACK)[1]
        heights = np.where(np.abs(heights - run.heights) < SURFACE_SLACK, heights, run.heights) + _TOLERANCE
        yield coloured(_strip(*(with_heights(edge, heights) for edge in edges)), _GROOVE)
