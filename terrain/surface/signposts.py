"""Where the posts of signals and signs stand."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from terrain.arrays import Floats, Ints, with_heights
from terrain.geodesy.mercator import TileGrid
from terrain.roads.graph import Arm
from terrain.roads.profiles import Profile
from terrain.roads.rules.lines import SpeedSign, StopLine
from terrain.roads.rules.rules import height_of
from terrain.roads.rules.streets import RoadPoint
from terrain.surface.buildings import Prism
from terrain.surface.verges import Verges, post_solids

# In metres: a post's radius and height, and how far it stands from the paving.
POST_RADIUS, POST_HEIGHT, _FROM_KERB = 0.05, 3.0, 0.55
# It stands this many metres beyond its line, where the first driver can still see it.
_BEYOND_LINE = 0.8
# A post that would stand this many metres above or below its road is on a wall or a slope, and out of sight.
_SAME_LEVEL = 1.5
# A post is moved by up to 6 m, so those this many metres beyond a tile may end up in it.
SIGNPOST_MARGIN = 7.0


class Signpost(NamedTuple):
    shows: StopLine | SpeedSign
    foot: Floats
    """Map x, map y and height."""
    has_post: bool
    """In a tunnel, on a bridge and against a wall, a signal or a sign hangs at the edge of the road."""


def stand_signposts(
    grid: TileGrid,
    things: Sequence[StopLine | SpeedSign],
    profiles: Sequence[Profile],
    verges: Callable[[], Verges],
    land_at: Callable[[Floats], tuple[Ints, Floats]],
) -> list[Signpost]:
    """Those in a tile and just beyond it."""
    low, high = np.reshape(grid.padded(SIGNPOST_MARGIN / grid.scale), (2, 2))
    wanted = [(x, at, side, _edge(at, side, _FROM_KERB)) for x in things for at, side in _places(x)]
    if not (wanted := [row for row in wanted if ((row[-1] > low) & (row[-1] < high)).all()]):
        return []
    points, is_placed = verges().nearest_clear(np.array([row[-1] for row in wanted]), POST_RADIUS)
    feet, by_road, found = with_heights(points, land_at(points)[1]), {x.road.key: x for x in profiles}, []
    for (thing, at, side, _), foot, has_room in zip(wanted, feet, is_placed, strict=True):
        height = height_of(at, by_road)
        if has_room and at.road.is_on_ground and abs(foot[2] - height) < _SAME_LEVEL:
            found.append(Signpost(thing, foot, True))
        elif not np.isnan(height) and (isinstance(thing, StopLine) or not at.road.is_on_ground):
            found.append(Signpost(thing, np.append(_edge(at, side, -2 * POST_RADIUS), height), False))
    return found


def signpost_solids(posts: Sequence[Signpost], scale: float) -> list[Prism]:
    feet = np.reshape([x.foot for x in posts if x.has_post], (-1, 3))
    return post_solids(feet, POST_RADIUS, POST_HEIGHT, scale) if len(feet) else []


def _places(thing: StopLine | SpeedSign) -> Iterator[tuple[RoadPoint, int]]:
    """With 1 for the driver's left or -1 for the right. Signals for several lanes are on both sides."""
    at, kerb = thing.at, 1 if thing.at.road.keep_left else -1
    if isinstance(thing, StopLine):
        at = at._replace(
            chainage=min(max(at.chainage + at.step * _BEYOND_LINE, 0.0), at.road.stations.chainage[-1])
        )
        if thing.timing.cycle and len(Arm(at.road, 0, at.step).lanes) > 1:
            yield at, -kerb
    yield at, kerb


def _edge(at: RoadPoint, side: int, metres: float) -> Floats:
    return at.aside(side * at.step * (at.road.half_width + metres))
