"""How barriers look: walls and hedges as slabs, and fences as posts and rails."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from terrain.arrays import Floats, leftward, lengths, quads, unit, with_heights
from terrain.scenery.parts import CONCRETE, Finish, Part, curtain, solid
from terrain.sources.osm.features import Feature, FeatureKind
from terrain.surface.barriers import Barriers
from terrain.surface.gates import POSTS

# In metres: a post's width, and the longest span that has none in its middle.
_POST, _LONGEST_SPAN = 0.1, 3.2


class _Look(NamedTuple):
    colour: tuple[int, int, int]
    finish: Finish = Finish.PLAIN
    taper: float = 1.0
    """A slab's thickness at the top, as a share of that at the foot."""
    rails: tuple[tuple[float, float], ...] = ()
    """Their lower and upper edges, as shares of the height. Without any it is a slab."""


_STONE = _Look((186, 176, 156), Finish.MASONRY)
_LOOKS = {
    **dict.fromkeys(("wall", "city_wall", "retaining_wall"), _STONE),
    "jersey_barrier": _Look(CONCRETE, taper=0.35),
    "hedge": _Look((74, 108, 52), Finish.FOLIAGE, taper=0.7),
    "fence": _Look((186, 172, 148), rails=((0.24, 0.31), (0.55, 0.62), (0.86, 0.93))),
    "guard_rail": _Look((196, 200, 204), rails=((0.58, 1.0),)),
}
_BOLLARD = _Look((200, 62, 52), taper=0.8)
_GATE = _Look((214, 214, 208), rails=((0.2, 0.28), (0.52, 0.6), (0.88, 1.0)))
_WALL_MATERIALS = {"concrete": _Look(CONCRETE), "brick": _Look((160, 100, 80), Finish.MASONRY)}


def barrier_parts(barriers: Barriers, features: Sequence[Feature], scale: float) -> list[Part]:
    looks = [_look(feature) for feature in features]
    parts = []
    for look in dict.fromkeys(looks):
        own = barriers.only(np.array([other == look for other in looks])[barriers.owners])
        corners = _railings(own, look, scale) if look.rails else _slabs(own, look.taper)
        parts.append(solid(corners, look.colour, look.finish))
    return parts


def _look(feature: Feature) -> _Look:
    tags = feature.tags
    if feature.kind == FeatureKind.GATE:
        return _BOLLARD if tags["barrier"] in POSTS else _GATE
    look = _LOOKS[tags["barrier"]]
    return _WALL_MATERIALS.get(tags.get("material") or tags.get("wall", ""), look) if look == _STONE else look


def _slabs(barriers: Barriers, taper: float) -> Floats:
    ends, sideways, bottoms, _, tops, is_free, _ = barriers
    section = [
        with_heights(ends + sideways * share, heights)
        for share, heights in ((-1, bottoms), (-taper, tops), (taper, tops), (1, bottoms))
    ]
    faces = [quads(a[:, 0], a[:, 1], b[:, 1], b[:, 0]) for a, b in pairwise(section)]
    caps = [quads(*(corner[is_free[:, end], end] for corner in section[:: 1 - 2 * end])) for end in (0, 1)]
    return np.concatenate([*faces, *caps])


def _railings(barriers: Barriers, look: _Look, scale: float) -> Floats:
    ends, _, bottoms, grounds, tops, is_free, _ = barriers
    rails = [
        curtain(ends[:, 0], ends[:, 1], *(grounds + (tops - grounds) * share for share in edges))
        for edges in look.rails
    ]
    spans = ends[:, 1] - ends[:, 0]
    has_post = np.column_stack(
        [np.ones(len(ends), bool), lengths(spans) * scale > _LONGEST_SPAN, is_free[:, 1]]
    )
    spots, feet, heads = (
        np.stack([values[:, 0], values.mean(axis=1), values[:, 1]], axis=1)[has_post]
        for values in (ends, bottoms, tops)
    )
    along = unit(spans)[np.nonzero(has_post)[0]] * _POST / 2 / scale
    # Two crossed blades show from every side. They are askew, so that neither lies in the rails' plane.
    blades = [
        curtain(spots - half, spots + half, np.tile(feet[:, None], 2), np.tile(heads[:, None], 2))
        for half in (along + leftward(along), along - leftward(along))
    ]
    return np.concatenate([*rails, *blades])
