"""The points that shine at night, and the street lamps that hold most of them."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from terrain.arrays import Floats, with_heights
from terrain.geodesy.mercator import TileGrid
from terrain.layout import TUNNEL
from terrain.roads.profiles import Profile
from terrain.scenery.ground_parts import TUNNEL_HEADROOM
from terrain.scenery.parts import Part, coloured, solid
from terrain.scenery.props import placed, tube
from terrain.scenery.structures import tunnel_lamp_chainage
from terrain.surface.lamps import POST_RADIUS, Lamps
from terrain.surface.verges import FOOTING

_LAMPLIGHT, _STEEL = (255, 204, 140), (112, 118, 120)
# In metres: the radius of a lamp's glow, and how far an arm reaches for each metre of its post's height.
_LAMP_GLOW, _ARM = 0.9, 0.2
# Models are of a lamp of this height, and are stretched upright to fit.
_MODEL_HEIGHT = 7.0


def light_part(
    points: Floats, colours: ArrayLike, glow: float, *, facing: ArrayLike = np.nan, mount: ArrayLike = 0.0
) -> Part:
    """Lights at points (map x, map y, height). Each one's `_LIGHT` is its glow, facing and mount.

    Args:
        glow: The radius of its halo in metres.
        facing: The heading toward which it shows. It is stored from 0 to 2π, or as -1 for all round.
        mount: Metres over the ground that it lights, negative in a tunnel. With 0 it lights nothing.
    """
    headings = np.nan_to_num(np.mod(facing, 2 * np.pi), nan=-1.0)
    figures = np.column_stack([np.broadcast_to(x, len(points)) for x in (glow, headings, mount)])
    corners = points[:, None]
    return Part(corners, {**coloured(corners, colours).attributes, "_LIGHT": figures[:, None].astype(float)})


def lantern_part(grounds: Floats, heights: Floats) -> Part:
    """Street lights, each some metres over a point of the ground."""
    return light_part(
        with_heights(grounds[:, :2], grounds[:, 2] + heights), _LAMPLIGHT, _LAMP_GLOW, mount=heights
    )


def lamp_light_part(lamps: Lamps, scale: float) -> Part:
    under = lamps.feet[:, :2] + lamps.arms * (0.85 * _ARM * _MODEL_HEIGHT / scale)
    return lantern_part(with_heights(under, lamps.feet[:, 2] - 0.2), lamps.heights)


def lamp_parts(lamps: Lamps, scale: float) -> Iterator[Part]:
    """A post is as square as its solid, and an arm swells into its lantern."""
    top, has_arm = _MODEL_HEIGHT, lamps.arms.any(axis=1)
    post = tube((0, 0, -FOOTING), (0, 0, top - 0.3), (POST_RADIUS * np.sqrt(2), 0.06))
    arm = tube((0, 0, top - 0.35), (0, _ARM * top, top), (0.04, 0.17), 3, capped=True)
    lantern = tube((0, 0, top - 0.35), (0, 0, top + 0.15), (0.06, 0.28), capped=True)
    headings = np.arctan2(*lamps.arms.T)
    for shape, turns, chosen in ((post, 0, lamps.has_post), (arm, 1, has_arm), (lantern, 1, ~has_arm)):
        feet = lamps.feet[chosen]
        part = placed(solid(shape, _STEEL), feet, turns * headings[chosen], scale)
        is_aloft = np.tile(shape[..., 2] > 0, (len(feet), 1))
        part.corners[..., 2] += is_aloft * np.repeat(lamps.heights[chosen] - top, len(shape))[:, None]
        yield part


def tunnel_light_parts(grid: TileGrid, profiles: Sequence[Profile]) -> Iterator[Part]:
    """The lamps in a vault are drawn with it, so these have no glow."""
    for profile in profiles:
        if profile.road.surface == TUNNEL:
            chainage = tunnel_lamp_chainage(grid, profile.road)
            points = with_heights(profile.road.at(chainage), profile.at(chainage) + TUNNEL_HEADROOM)
            yield light_part(points, _LAMPLIGHT, 0.0, mount=-TUNNEL_HEADROOM)
