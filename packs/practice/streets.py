"""The town's streets: crescents round the bay, lanes up the hill, and the main road through it all."""

from collections.abc import Iterator
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
import shapely
from shapely import LineString, Point

from . import layout
from .grid import Points, spline
from .layout import town_point
from .osm import Feature, Tags


class Crescent(NamedTuple):
    """A street that keeps its distance from the shore, and the lanes that run to it from the one below."""

    inland: int
    first: int
    last: int
    lanes: tuple[int, ...]


# Angles are whole degrees and every crescent has a node at each degree, so streets that meet share one.
CRESCENTS = (
    Crescent(36, 30, 158, ()),
    Crescent(135, 4, 172, (30, 43, 56, 69, 82, 94, 108, 119, 132, 146, 158)),
    Crescent(228, 14, 164, (14, 24, 33, 43, 56, 69, 82, 94, 108, 119, 132, 146, 155, 164)),
    Crescent(312, 20, 158, (20, 33, 46, 56, 69, 78, 86, 94, 108, 121, 132, 143, 158)),
    Crescent(398, 28, 152, (28, 40, 52, 69, 82, 94, 108, 117, 132, 141, 152)),
    Crescent(486, 37, 146, (37, 48, 59, 69, 78, 94, 108, 123, 132, 146)),
    Crescent(575, 52, 132, (52, 62, 69, 86, 94, 108, 119, 132)),
)
MAIN, UPPER_BRIDGE = CRESCENTS[1], CRESCENTS[4]
EAST_BANK, WEST_BANK = 94, 108
ROUNDABOUT_ANGLE, ROUNDABOUT_RADIUS = 132, 22.0
LAKE_ROAD_ANGLE = 69
# Lanes that run unbroken from the shore to the top of the town.
AVENUES = {LAKE_ROAD_ANGLE: "Mere Street", ROUNDABOUT_ANGLE: "Averney Avenue"}
CLOSES = ((6, 58), (6, 80), (6, 114), (6, 125), (5, 42), (5, 140), (4, 32), (4, 149), (3, 24))
CLOSE_LENGTH = 115
# How far from the river's middle a bridge reaches, which puts its ends on top of the banks.
BRIDGE_REACH = 56.0
NODE_SPACING = 14.0
MAIN_ROAD = {"highway": "primary", "lanes": "4", "ref": "A1", "surface": "asphalt"}
BRIDGE = {"bridge": "yes", "layer": "1"}
TUNNEL = {"tunnel": "yes", "layer": "-1", "tunnel:name": "Skarrow Tunnel"}
# By the crescent's distance inland.
PARKING = {36: {"parking:both": "lane"}, 228: {"parking:both": "lane"}, 312: {"parking:right": "lane"}}
AIRFIELD_GATE = layout.airfield_points((60, 350))

_STEMS = (
    "Tern Cooper Selkie Rowan Fulmar Chandler Heather Netter Puffin Alder Lantern Kelp Juniper Gannet "
    "Bracken Pilot Sorrel Curlew Anchor Thrift Skua Larch Beacon Herring Plover Tansy Capstan Linnet"
)


def lay_streets(rng: np.random.Generator) -> list[Feature]:
    names = _names(rng)
    return _add_roundabout([*_main_road(), *_crescents(names), *_lanes(names), *_closes(names)])


def _names(rng: np.random.Generator) -> Iterator[str]:
    names = [" ".join(pair) for pair in product(_STEMS.split(), ("Street", "Lane", "Way", "Rise"))]
    return (names[index] for index in rng.permutation(len(names)))


def _residential(name: str) -> Tags:
    return {"highway": "residential", "name": name, "maxspeed": "30"}


def _arc(inland: float, first: int, last: int) -> Points:
    return town_point(np.arange(first, last + 1), inland)


def _spoke(angle: int, near: float, far: float) -> LineString:
    return LineString(town_point(angle, np.linspace(near, far, round((far - near) / NODE_SPACING))))


def _main_road() -> list[Feature]:
    """From the east cove through the tunnel and the town to the airfield."""
    street = _arc(MAIN.inland, MAIN.first, MAIN.last)
    west_portal, east_portal = layout.TUNNEL.coords
    to_tunnel = [street[1], street[0], (1470, -5520), (1680, -5910), (2020, -6070), west_portal]
    to_cove = [east_portal, (3200, -5950), (3650, -5720), (3900, -5450), layout.COVE.coords[0]]
    airfield = layout.airfield_points([(800, 480), (400, 365)])
    to_airfield = [street[-2], street[-1], (-520, -5560), (-900, -5980), *airfield, AIRFIELD_GATE]
    country = {**MAIN_ROAD, "maxspeed": "80"}
    narrow = {**country, "lanes": "2", "name": "Skarrow Road"}
    return [
        *_bridged(street, {**MAIN_ROAD, "name": "Strand Parade", "maxspeed": "50"}, "Averney Bridge"),
        Feature(_continuation(to_tunnel), {**country, "name": "Skarrow Road"}),
        Feature(layout.TUNNEL.segmentize(50), {**narrow, **TUNNEL}),
        Feature(LineString(spline(to_cove, NODE_SPACING)), narrow),
        Feature(_continuation(to_airfield), {**country, "name": "Airfield Road"}),
    ]


def _continuation(controls: list[Points | tuple[float, ...]]) -> LineString:
    """A curve from the second control point on; the first only sets the direction it leaves in."""
    return LineString([controls[1], *spline(np.array(controls), NODE_SPACING)[2:]])


def _bridged(points: Points, tags: Tags, name: str) -> list[Feature]:
    """A street as three ways, of which the middle one spans the river."""
    over = np.flatnonzero(shapely.dwithin(LineString(layout.RIVER), shapely.points(points), BRIDGE_REACH))
    return [
        Feature(LineString(points[: over[0] + 1]), tags),
        Feature(LineString(points[over]), {**tags, **BRIDGE, "bridge:name": name}),
        Feature(LineString(points[over[-1] :]), tags),
    ]


def _crescents(names: Iterator[str]) -> Iterator[Feature]:
    for crescent in CRESCENTS:
        inland, first, last, _ = crescent
        if crescent is UPPER_BRIDGE:
            tags = {"highway": "tertiary", "name": "Mill Crescent", "maxspeed": "40"}
            yield from _bridged(_arc(inland, first, last), tags, "Mill Bridge")
        elif crescent is not MAIN:
            for ends in ((first, EAST_BANK), (WEST_BANK, last)):
                tags = {**_residential(next(names)), **PARKING.get(inland, {})}
                yield Feature(LineString(_arc(inland, *ends)), tags)


def _lanes(names: Iterator[str]) -> Iterator[Feature]:
    named = {angle: next(names) for angle in sorted({angle for row in CRESCENTS for angle in row.lanes})}
    for below, above in pairwise(CRESCENTS):
        for angle in above.lanes:
            tags = _residential(named[angle])
            if angle in AVENUES:
                tags = {"highway": "secondary", "name": AVENUES[angle], "maxspeed": "50"}
            yield Feature(_spoke(angle, below.inland, above.inland), tags)


def _closes(names: Iterator[str]) -> Iterator[Feature]:
    for index, angle in CLOSES:
        inland = CRESCENTS[index].inland
        yield Feature(_spoke(angle, inland, inland + CLOSE_LENGTH), _residential(next(names)))


def _add_roundabout(streets: list[Feature]) -> list[Feature]:
    """Cut the streets back from one junction and join their ends with an anticlockwise ring."""
    centre = town_point(ROUNDABOUT_ANGLE, MAIN.inland)
    disc = Point(centre).buffer(ROUNDABOUT_RADIUS, quad_segs=32)
    kept = [street for street in streets if not street.shape.intersects(disc)]
    arms = [
        Feature(part, tags)
        for shape, tags in streets
        if shape.intersects(disc)
        for part in shapely.get_parts(shape - disc)
    ]
    ends = [np.array(end) - centre for arm in arms for end in (arm.shape.coords[0], arm.shape.coords[-1])]
    entries = sorted((complex(*end) for end in ends if np.hypot(*end) < ROUNDABOUT_RADIUS + 1), key=np.angle)
    ring = np.concatenate(
        [
            entry * np.exp(1j * np.linspace(0, np.angle(following / entry), 7, endpoint=False))
            for entry, following in pairwise([*entries, entries[0]])
        ]
    )
    points = centre + np.column_stack([ring.real, ring.imag])
    tags = {**MAIN_ROAD, "junction": "roundabout", "lanes": "2", "maxspeed": "30", "name": "Compass Circus"}
    return [*kept, *arms, Feature(LineString([*points, points[0]]), tags)]
