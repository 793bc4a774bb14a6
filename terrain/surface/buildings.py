"""Buildings as upright prisms, with room for roads cut out. The same prisms are drawn and are solid."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import shapely

from terrain.arrays import Floats, Geometry, cross, lengths
from terrain.geodesy.mercator import ground_scale
from terrain.layout import BRIDGE, TUNNEL
from terrain.roads.profiles import Profile
from terrain.shapes import area_of, edges_of, polygons_of
from terrain.sources.osm.features import Feature, Tags
from terrain.sources.osm.measures import parse_length
from terrain.sources.osm.storeys import STOREY, building_height
from terrain.surface.layers import WALKWAY
from terrain.surface.relief import Relief

# Walls go this far under the lowest ground that was sampled along them, at this spacing, in metres.
_FOUNDATION = 3.0
_SAMPLE_SPACING = 8.0
# A roof is pitched where the footprint all but fills a rectangle this narrow, on a building this low.
_PITCHED_FILL = 0.86
_PITCHED_WIDTH = 17.0
_PITCHED_HEIGHT = 16.0
ROOF_SLOPE = 0.62
# Any other footprint gets a hipped roof if its wings are this wide, on a building this low. The slopes reach
# at most this far in, and leave a flat top. All in metres.
_HIPPED_WIDTHS = (4.0, 20.0)
_HIPPED_HEIGHT = 22.0
_HIP_REACH = 5.0
_FLAT_ROOFED = {"roof", "industrial", "warehouse", "retail", "commercial", "office", "parking", "garages"}
# In metres: the room that a road keeps beside and above it, and under a deck.
_KERB_ROOM = 0.3
_HEADROOM = 5.0
_DECK_DEPTH = 1.2
# The thickness of a canopy, its posts, and the least that is kept of a cut building, in metres.
_THINNEST = 0.4


class Prism(NamedTuple):
    shape: Geometry
    bottom: float
    top: float


class Building(NamedTuple):
    feature: Feature
    prisms: list[Prism]
    ground: float
    """The lowest along its walls."""
    eaves: float
    rise: float
    """Of a pitched roof over the eaves, or zero."""
    frame: Floats
    """The rectangle under that roof, anticlockwise and long side first."""
    is_hipped: bool
    """Its roof slopes in from every wall, and has no gables."""

    @property
    def solids(self) -> list[Prism]:
        return [
            prism._replace(top=prism.top + self.rise * (prism.top == self.eaves)) for prism in self.prisms
        ]


def raise_buildings(
    features: Sequence[Feature], relief: Relief, profiles: Sequence[Profile]
) -> list[Building]:
    if not features:
        return []
    shapes = np.array([feature.shape for feature in features], object)
    scales = np.array([ground_scale(y) for y in shapely.bounds(shapes)[:, 1]])
    points, _, owner = edges_of(shapely.segmentize(shapes, _SAMPLE_SPACING / scales))
    under, starts = relief.land(points), np.searchsorted(owner, np.arange(len(shapes)))
    lowest, highest = np.minimum.reduceat(under, starts), np.maximum.reduceat(under, starts)
    heights = np.array(
        [building_height(f.tags, f.shape.area * s**2) for f, s in zip(features, scales, strict=True)]
    )
    # The uphill side keeps most of a storey above the ground.
    least_tops = highest + np.minimum(0.8 * STOREY, heights)
    tops = np.maximum((lowest + highest) / 2 + heights, least_tops)
    prisms = [_prisms(*row) for row in zip(features, scales, lowest, tops - heights, tops, strict=True)]
    _make_room_for_roads(prisms, shapes, lowest, relief, profiles)

    roofs = np.array([_roof_area(own, top) for own, top in zip(prisms, tops, strict=True)], object)
    frames = _rectangles(np.where(shapely.is_empty(roofs), shapes, roofs))
    spans, widths = lengths(frames[:, 1] - frames[:, 0]), lengths(frames[:, 2] - frames[:, 1])
    is_pitched = (shapely.area(roofs) > _PITCHED_FILL * spans * widths) & (widths * scales < _PITCHED_WIDTH)
    is_pitched &= (heights < _PITCHED_HEIGHT) & np.array(
        [_may_be_pitched(feature.tags) for feature in features]
    )
    # A tagged height reaches to the ridge.
    includes_roof = np.array([bool(parse_length(f.tags.get("height"), 1, 1000)) for f in features])
    wings = 2 * shapely.area(roofs) * scales / np.maximum(shapely.length(roofs), 1e-9)
    is_hipped = (
        ~is_pitched & (wings > _HIPPED_WIDTHS[0]) & (wings < _HIPPED_WIDTHS[1]) & (heights < _HIPPED_HEIGHT)
    )
    is_hipped &= np.array(
        [_may_be_pitched(f.tags) and f.tags.get("building") not in _FLAT_ROOFED for f in features]
    )
    reaches = is_pitched * widths * scales / 2 + is_hipped * np.minimum(0.45 * wings, _HIP_REACH)
    rises = np.minimum(ROOF_SLOPE * reaches, heights * np.where(includes_roof, 0.4, 1))
    buildings = []
    for i, feature in enumerate(features):
        floor = max(
            (prism.bottom + _THINNEST for prism in prisms[i] if prism.top == tops[i]), default=tops[i]
        )
        eaves = max(tops[i] - rises[i] * includes_roof[i], min(floor, tops[i]), least_tops[i] - rises[i])
        own = [prism._replace(top=eaves) if prism.top == tops[i] else prism for prism in prisms[i]]
        buildings.append(Building(feature, own, lowest[i], eaves, rises[i], frames[i], is_hipped[i]))
    return buildings


def _may_be_pitched(tags: Tags) -> bool:
    return tags.get("roof:shape") != "flat" and tags.get("building") != "roof"


def _prisms(feature: Feature, scale: float, lowest: float, base: float, top: float) -> list[Prism]:
    """A canopy stands on posts, and a building with a `min_height` starts in the air."""
    shape, tags = feature.shape, feature.tags
    if tags.get("building") == "roof":
        corners = shapely.multipoints(shapely.get_coordinates(shape.simplify(1 / scale)))
        posts = area_of(corners.buffer(_THINNEST / scale, 1).intersection(shape))
        return [Prism(shape, top - _THINNEST, top), Prism(posts, lowest - _FOUNDATION, top - _THINNEST)]
    lift = parse_length(tags.get("min_height"), 0, 1000) or STOREY * (
        parse_length(tags.get("building:min_level"), 0, 200) or 0.0
    )
    return [Prism(shape, base + lift if 0 < lift < top - base else lowest - _FOUNDATION, top)]


def _roof_area(prisms: list[Prism], top: float) -> Geometry:
    shapes = [prism.shape for prism in prisms if prism.top == top]
    return shapes[0] if len(shapes) == 1 else shapely.union_all(shapes)


def _make_room_for_roads(
    prisms: list[list[Prism]], shapes: Geometry, lowest: Floats, relief: Relief, profiles: Sequence[Profile]
) -> None:
    reaches = [(road.half_width + WALKWAY + _KERB_ROOM) / road.scale for road, *_ in profiles]
    lines = np.array([profile.road.line for profile in profiles], object)
    rooms: dict[int, Geometry] = {}
    for number, building in shapely.STRtree(shapes).query(lines, "dwithin", np.array(reaches)).T.tolist():
        road = profiles[number].road
        if number not in rooms:
            rooms[number] = relief.joints.outline(road, _KERB_ROOM + WALKWAY * (not road.is_on_ground))
        cut = (_cut(prism, profiles[number], rooms[number], lowest[building]) for prism in prisms[building])
        prisms[building] = [prism for pieces in cut for prism in pieces]


def _cut(prism: Prism, profile: Profile, room: Geometry, ground: float) -> Iterator[Prism]:
    road = profile.road
    shared = area_of(prism.shape.intersection(room))
    points = shapely.points(shapely.get_coordinates(shared.segmentize(_SAMPLE_SPACING)))
    floors = profile.at(shapely.line_locate_point(road.line, points) * road.scale)
    floors = floors[~np.isnan(floors)]
    if not len(floors) or floors.max() + _HEADROOM <= prism.bottom or floors.min() - _DECK_DEPTH >= prism.top:
        yield prism
        return
    ceiling = floors.max() + _HEADROOM
    if ceiling < ground:
        yield prism._replace(bottom=ceiling)
        return
    pieces = [prism._replace(shape=prism.shape.difference(room))]
    # A road that only clips a building has been given too great a width, and takes the whole height.
    if road.surface == TUNNEL or road.line.intersects(prism.shape):
        pieces.append(Prism(shared, ceiling, prism.top))
    if road.surface == BRIDGE:
        pieces.append(Prism(shared, prism.bottom, floors.min() - _DECK_DEPTH))
    for shape, bottom, top in pieces:
        parts = polygons_of(shape)
        parts = parts[shapely.area(parts) > _THINNEST / 4 / road.scale * shapely.length(parts)]
        if len(parts) and top - bottom >= _THINNEST - 1e-6:
            yield Prism(shapely.multipolygons(parts), bottom, top)


def _rectangles(shapes: Geometry) -> Floats:
    """The least rectangle about each shape, anticlockwise and long side first."""
    corners = shapely.get_coordinates(
        shapely.oriented_envelope(shapely.buffer(shapes, 1e-3, quad_segs=1))
    ).reshape(-1, 5, 2)
    clockwise = cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 1]) < 0
    corners[clockwise] = corners[clockwise, ::-1]
    starts_short = lengths(corners[:, 1] - corners[:, 0]) < lengths(corners[:, 2] - corners[:, 1])
    frames: Floats = np.where(starts_short[:, None, None], corners[:, 1:], corners[:, :4])
    return frames
