"""Rails and sleepers. On ballast the rails stand proud, and in paving they lie flush."""

from collections.abc import Iterator, Sequence

import numpy as np

from terrain.arrays import Floats, quads, with_heights
from terrain.geodesy.mercator import TileGrid
from terrain.roads.profiles import Profile
from terrain.scenery.ground_parts import BALLAST
from terrain.scenery.parts import Finish, Part, coloured, facade, merge, solid
from terrain.surface.track_runs import RAIL_TOP, SURFACE_SLACK, TOLERANCE, Sampler, TrackRun, track_runs

# In metres over the bed.
_SLEEPER_TOP = 0.05
# In metres: a rail's head, a grooved rail's, how far sleepers jut out, and their spacing.
_HEAD, _GROOVED, _OVERHANG, _SPACING = 0.075, 0.12, 0.55, 0.6
_RUST, _STEEL, _GROOVE = (104, 76, 60), (176, 174, 176), (52, 50, 50)


def track_parts(grid: TileGrid, tracks: Sequence[Profile], sample: Sampler) -> dict[str, Part]:
    """By the part of the mesh that each joins. `sample` gives the surfaces and heights that are drawn."""
    runs = track_runs(grid, tracks, sample)
    raised, flush = ([run for run in runs if run.is_flush == x] for x in (False, True))
    return {
        "structures": merge([_sleepers(run) for run in raised]),
        "furniture": merge([part for run in raised for part in _rails(run)]),
        "markings": merge([part for run in flush for part in _flush_rails(run, sample)]),
    }


def _strip(left: Floats, right: Floats) -> Floats:
    return quads(right[:-1], right[1:], left[1:], left[:-1])


def _sleepers(run: TrackRun) -> Part:
    """The page draws them on a strip, by the count of sleepers along it and the half gauges across it."""
    gauge, counts = run.track.gauge, run.chainage / _SPACING
    sides = (gauge / 2 + _OVERHANG) * np.array([1, -1])
    corners = _strip(*(with_heights(run.beside(left), run.heights + _SLEEPER_TOP) for left in sides))
    rows = ((counts - np.floor(counts[0]), 2 * left / gauge, 0.0, Finish.SLEEPERS) for left in sides)
    return facade(corners, BALLAST, _strip(*(np.column_stack(np.broadcast_arrays(*row)) for row in rows)))


def _rails(run: TrackRun) -> Iterator[Part]:
    for inner in (run.track.gauge / 2, -run.track.gauge / 2 - _HEAD):
        left, right = run.beside(inner + _HEAD), run.beside(inner)
        feet, heads = ([with_heights(x, run.heights + up) for x in (left, right)] for up in (0.0, RAIL_TOP))
        yield solid(_strip(*heads), _STEEL)
        yield solid(np.concatenate([_strip(feet[0], heads[0]), _strip(heads[1], feet[1])]), _RUST)


def _flush_rails(run: TrackRun, sample: Sampler) -> Iterator[Part]:
    for inner in (run.track.gauge / 2, -run.track.gauge / 2 - _GROOVED):
        edges = run.beside(inner + _GROOVED), run.beside(inner)
        heights = sample(edges[0], run.heights + SURFACE_SLACK)[1]
        heights = np.where(np.abs(heights - run.heights) < SURFACE_SLACK, heights, run.heights) + TOLERANCE
        yield coloured(_strip(*(with_heights(edge, heights) for edge in edges)), _GROOVE)
