"""Traffic lights and road signs. A model faces the traffic, which comes from behind its origin."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from terrain.arrays import Floats
from terrain.roads.rules.lines import SignalTiming, SpeedSign
from terrain.sampling.stop_lines import STOP
from terrain.scenery.lettering import lettering
from terrain.scenery.parts import Finish, Part, facade, merge, solid
from terrain.scenery.props import cuboid, fan, placed, tube
from terrain.surface.signposts import POST_HEIGHT, POST_RADIUS, Signpost
from terrain.surface.verges import FOOTING

_STEEL, _BLACK, _WHITE, _RED = (150, 154, 156), (26, 28, 30), (250, 250, 246), (214, 24, 32)
# In the order of `ASPECTS`, which is also from the bottom up.
_LAMPS = (30, 255, 150), (255, 170, 20), (255, 36, 24)
# In metres: a lamp's radius, from one to the next, and the height of the middle one.
_LAMP_RADIUS, _LAMP_PITCH, _LAMP_HEIGHT = 0.135, 0.32, 2.75
# The height of a sign's middle, and from one layer of its face to the next, which a packed tile keeps.
_SIGN_HEIGHT, _LAYER = POST_HEIGHT - 0.3, 0.024
# These countries show a limit on a white oblong, and those on a yellow ground.
_OBLONG_LIMITS, _YELLOW_GROUNDS = {"US", "CA"}, {"SE", "FI", "IS"}
_YELLOW = (252, 206, 30)


def signpost_part(posts: Sequence[Signpost], scale: float) -> Part:
    return merge([placed(_model(x), x.foot[None], x.shows.at.heading, scale) for x in posts])


def _model(post: Signpost) -> Part:
    shows, country = post.shows, post.shows.at.road.country.code[:2]
    if isinstance(shows, SpeedSign):
        head = _speed_sign(shows.number, country)
    elif shows.timing.cycle:
        head = signal_head(shows.timing)
    else:
        head = _stop_sign() if shows.rule == STOP else _give_way_sign(country)
    if not post.has_post:
        return head
    return merge([solid(tube((0, 0, -FOOTING), (0, 0, POST_HEIGHT), POST_RADIUS), _STEEL), head])


def signal_head(timing: SignalTiming) -> Part:
    """For the page's shader, each lamp carries its cycle, and when and for how long it is lit."""
    cycle, offset, green, amber = timing
    reach, front = 1.6 * _LAMP_PITCH, -0.2
    parts = [
        solid(cuboid((-0.18, front, _LAMP_HEIGHT - reach), (0.18, 0.07, _LAMP_HEIGHT + reach)), _BLACK),
    ]
    spans = (0, green), (green, amber), (green + amber, cycle - green - amber)
    for rank, (colour, (start, seconds)) in enumerate(zip(_LAMPS, spans, strict=True)):
        lamp = _upright(
            fan(_polygon(8, _LAMP_RADIUS)), front - _LAYER, _LAMP_HEIGHT + (rank - 1) * _LAMP_PITCH
        )
        parts.append(
            facade(lamp, colour, np.array([cycle, (offset + start) % cycle, seconds, Finish.SIGNAL]))
        )
    return merge(parts)


@lru_cache(64)
def _speed_sign(number: int, country: str) -> Part:
    if country in _OBLONG_LIMITS:
        plate = fan(_polygon(4, 0.46) * (0.95, 1.2))
        return _sign((plate, _BLACK), (0.92 * plate, _WHITE), (lettering(str(number), 0.36, 0.48), _BLACK))
    disc, ground = fan(_polygon(12, 0.39)), _YELLOW if country in _YELLOW_GROUNDS else _WHITE
    return _sign((disc, _RED), (0.78 * disc, ground), (lettering(str(number), 0.31, 0.47), _BLACK))


@lru_cache(1)
def _stop_sign() -> Part:
    plate = fan(_polygon(8, 0.44))
    return _sign((plate, _WHITE), (0.93 * plate, _RED), (lettering("STOP", 0.27, 0.66), _WHITE))


@lru_cache(8)
def _give_way_sign(country: str) -> Part:
    plate = fan(_polygon(3, 0.52))
    return _sign((plate, _RED), (0.66 * plate, _YELLOW if country in _YELLOW_GROUNDS else _WHITE))


def _sign(*layers: tuple[Floats, tuple[int, int, int]]) -> Part:
    """Flat shapes, each before the last, on a bare back that has the outline of the first."""
    return merge(
        [
            solid(_upright(shape, -POST_RADIUS - rank * _LAYER, _SIGN_HEIGHT), colour)
            for rank, (shape, colour) in enumerate([(layers[0][0], _STEEL), *layers])
        ]
    )


def _polygon(sides: int, radius: float) -> Floats:
    """With a level side on top."""
    angles = (np.arange(sides) + 0.5) * (2 * np.pi / sides)
    return np.asarray(radius * np.column_stack([-np.sin(angles), np.cos(angles)]))


def _upright(triangles: Floats, ahead: float, height: float) -> Floats:
    return np.asarray(np.insert(triangles + np.array([0.0, height]), 1, ahead, axis=-1))
