"""What makes a strip look like a footbridge or a flight of steps."""

from collections.abc import Iterator, Sequence

import numpy as np
import shapely

from terrain.arrays import Floats, distances_along, lengths, quads, repeat_ranges
from terrain.geodesy.mercator import TileGrid
from terrain.scenery.parts import CONCRETE, Part, curtain, merge, solid
from terrain.sources.osm.features import Feature
from terrain.surface.footways import Footway, raised_lines

# In metres.
_RISER, _DECK_DEPTH = 0.17, 0.4
# A raised piece that is steeper than this is a stair.
_STEEPEST_RAMP = 0.18
# In metres: the edges of the rails over a deck, and the width and the spacing of their posts.
_RAILS = ((0.5, 0.55), (1.02, 1.1))
_POST, _POST_SPACING = 0.07, 1.5
_TREAD, _DECK, _STEEL = (178, 173, 163), (150, 146, 138), (92, 112, 110)


def footway_parts(grid: TileGrid, footways: Sequence[Footway]) -> dict[str, Part]:
    """By the part of the mesh that each joins. Treads and railings show only from close by."""
    large, small = [], []
    raised = [footway for footway in footways if footway.is_raised]
    decks = shapely.STRtree([shapely.linestrings(footway.points[:, :2]) for footway in raised])
    for footway in footways:
        own = grid.holds(footway.middles[:, :2])
        slopes = np.abs(np.diff(footway.points[:, 2])) / (
            lengths(np.diff(footway.points, axis=0)) * grid.scale
        )
        is_stair = (slopes > _STEEPEST_RAMP) | (not footway.is_raised)
        small += [solid(_treads(run), _TREAD) for run in footway.runs(own & is_stair)]
        large += [solid(run.triangles, _DECK) for run in footway.runs(own & ~is_stair)]
        for run in footway.runs(own):
            (large if run.is_raised else small).append(solid(_sides(run), CONCRETE))
            if run.is_raised:
                small += [solid(bars, _STEEL) for bars in _railings(run, decks, grid.scale)]
    return {"structures": merge(large), "furniture": merge(small)}


def paths_on_land(paths: Sequence[Feature], decks: Sequence[Footway], scale: float) -> Sequence[Feature]:
    """Return the paths without the stretches that footbridges and their stairs carry."""
    if not (paths and decks):
        return paths
    raised = raised_lines(decks, scale)
    return [x._replace(shape=x.shape - raised) if raised.intersects(x.shape) else x for x in paths]


def _treads(footway: Footway) -> Floats:
    """Each lies at a whole number of risers over the sea, so those of two pieces agree."""
    heights = footway.points[:, 2] / _RISER
    levels = np.rint(heights)
    piece, rank = repeat_ranges(np.abs(np.diff(levels)).astype(int))
    way = np.sign(np.diff(levels))[piece]
    before = levels[piece] + way * rank
    risers = piece + (before + way / 2 - heights[piece]) / np.diff(heights)[piece]
    places = np.concatenate([np.arange(len(levels)), np.column_stack([risers, risers]).ravel()])
    tops = np.concatenate([levels, np.column_stack([before, before + way]).ravel()]) * _RISER
    order = np.argsort(places, kind="stable")
    left, right = (
        np.column_stack(
            [*(np.interp(places, np.arange(len(levels)), x) for x in footway.edge(side).T[:2]), tops]
        )[order]
        for side in (1, -1)
    )
    return quads(right[:-1], right[1:], left[1:], left[:-1])


def _sides(footway: Footway) -> Floats:
    """The stringers, which hide the ends of the treads, and under a bridge the soffit."""
    top, bottom = (0, 0, _RISER / 2), (0, 0, -(_DECK_DEPTH if footway.is_raised else footway.footing))
    left, right = footway.edge(1), footway.edge(-1)
    faces = [(left + bottom, left + top), (right + top, right + bottom)]
    faces += [(right + bottom, left + bottom)] * footway.is_raised
    return np.concatenate([quads(b[:-1], b[1:], a[1:], a[:-1]) for a, b in faces])


def _railings(footway: Footway, decks: shapely.STRtree, scale: float) -> Iterator[Floats]:
    """They are open where another deck leads off."""
    half = float(lengths(footway.sideways).min())
    for edge in (footway.edge(1), footway.edge(-1)):
        along = distances_along(edge[:, :2]) * scale
        piece, rank = repeat_ranges(counts := np.ceil(np.diff(along) / _POST_SPACING).astype(int))
        spans = np.diff(edge, axis=0)[piece] / counts[piece, None]
        starts = edge[piece] + spans * rank[:, None]
        is_open = np.zeros(len(starts), bool)
        is_open[decks.query(shapely.points((starts + spans / 2)[:, :2]), "dwithin", 0.8 * half)[0]] = True
        starts, spans = starts[~is_open], spans[~is_open]
        posts = spans * (_POST / scale / lengths(spans))[:, None]
        for reach, (low, high) in (*((spans, rail) for rail in _RAILS), (posts, (0.0, _RAILS[-1][0]))):
            deck = np.column_stack([starts[:, 2], starts[:, 2] + reach[:, 2]])
            yield curtain(starts[:, :2], (starts + reach)[:, :2], deck + low, deck + high)
