"""Buildings: footprints extruded by their tags, with pitched roofs on the simple ones."""

from collections.abc import Callable, Sequence

import numpy as np
import shapely

from terrain.arrays import Floats, Geometry, Ints, cross, lengths, quads, unit, with_heights
from terrain.osm.features import Feature, Tags
from terrain.osm.measures import parse_length
from terrain.scenery.parts import Part, chance, curtain, merge, solid
from terrain.shapes import edges_of, triangles_of

STOREY = 3.0
_BAY = 3.2
# Walls go this far under the lowest corner, so that none floats where the ground sags between corners.
_FOUNDATION = 2.0
_STOREYS_BY_TYPE = {
    **dict.fromkeys(("garage", "garages", "shed", "hut", "roof", "carport", "boathouse", "greenhouse"), 0.9),
    **dict.fromkeys(("bungalow", "cabin", "kiosk", "service"), 1.0),
    **dict.fromkeys(("industrial", "warehouse", "hangar", "school", "commercial", "public"), 3.0),
    **dict.fromkeys(("apartments", "office", "hotel", "hospital", "church", "cathedral"), 4.0),
}
_WINDOWLESS = {"garage", "garages", "shed", "roof", "carport", "boathouse", "hangar", "warehouse", "barn"}
# An untyped building is given one storey under this area in m², two over it, and three over ten times it.
_HOUSE_AREA = 55.0
# A roof is pitched where the footprint all but fills a rectangle this narrow, on a building this low.
_PITCHED_FILL = 0.86
_PITCHED_WIDTH = 17.0
_PITCHED_HEIGHT = 16.0
_ROOF_SLOPE = 0.62
_EAVES = 0.35
_WALLS = np.array(
    [
        (236, 231, 219), (228, 216, 192), (240, 238, 232), (214, 196, 166), (226, 205, 160),
        (205, 203, 196), (190, 128, 102), (222, 190, 168), (176, 186, 190), (232, 224, 204),
    ]
)  # fmt: skip
_TILES = np.array([(158, 82, 60), (140, 72, 56), (176, 104, 72), (84, 86, 92), (66, 68, 74), (112, 88, 76)])
_FLAT_ROOFS = np.array([(150, 148, 142), (124, 125, 126), (172, 166, 154), (160, 128, 108)])


def building_height(tags: Tags, area: float) -> float:
    """Metres, for a footprint of `area` square metres."""
    storeys = parse_length(tags.get("building:levels"), 0.5, 200)
    usual = _STOREYS_BY_TYPE.get(
        tags.get("building", ""), 1 + (area > _HOUSE_AREA) + (area > 10 * _HOUSE_AREA)
    )
    return parse_length(tags.get("height"), 1, 1000) or STOREY * (storeys or usual)


def building_part(buildings: Sequence[Feature], ground: Callable[[Floats], Floats], scale: float) -> Part:
    shapes = np.array([building.shape for building in buildings], object)
    ids = np.array([building.id for building in buildings])
    starts, ends, owner = edges_of(shapes)
    under = ground(starts)
    lowest = np.full(len(shapes), np.inf)
    np.minimum.at(lowest, owner, under)
    highest = np.full(len(shapes), -np.inf)
    np.maximum.at(highest, owner, under)
    heights = np.array([building_height(b.tags, b.shape.area * scale**2) for b in buildings])

    frames = _rectangles(shapes)
    widths = lengths(frames[:, 2] - frames[:, 1]) * scale
    fills = shapely.area(shapes) * scale / (widths * lengths(frames[:, 1] - frames[:, 0]))
    is_pitched = (fills > _PITCHED_FILL) & (widths < _PITCHED_WIDTH) & (heights < _PITCHED_HEIGHT)
    is_pitched &= [building.tags.get("roof:shape") != "flat" for building in buildings]
    # A tagged height reaches to the ridge.
    includes_roof = np.array(["height" in building.tags for building in buildings])
    rises = np.where(
        is_pitched, np.minimum(_ROOF_SLOPE * widths / 2, heights * np.where(includes_roof, 0.4, 1)), 0
    )
    # The uphill side keeps at least one storey above the ground.
    eaves = np.maximum((lowest + highest) / 2 + heights - rises * includes_roof, highest + STOREY * 0.8)

    colours = _pick(_WALLS, ids, 1)
    has_windows = np.array([building.tags.get("building") not in _WINDOWLESS for building in buildings])
    bottoms, tops = np.tile((lowest - _FOUNDATION)[owner, None], 2), np.tile(eaves[owner, None], 2)
    facade = _facade(lengths(ends - starts) * scale * has_windows[owner], (tops - bottoms)[:, 0])
    flat, building = _flat_roofs(shapes[~is_pitched], eaves[~is_pitched])
    slopes, gables = _pitched_roofs(frames[is_pitched], eaves[is_pitched], rises[is_pitched], scale)
    return merge(
        [
            solid(curtain(starts, ends, bottoms, tops), np.tile(colours[owner], (2, 1)), facade),
            solid(flat, _pick(_FLAT_ROOFS, ids[~is_pitched][building], 2)),
            solid(slopes, np.tile(_pick(_TILES, ids[is_pitched], 3), (4, 1))),
            solid(gables, np.tile(colours[is_pitched], (2, 1))),
        ]
    )


def _pick(palette: Ints, ids: Ints, salt: int) -> Ints:
    colours: Ints = palette[(chance(ids, salt) * len(palette)).astype(int)]
    return colours


def _rectangles(shapes: Geometry) -> Floats:
    """The least rectangle about each shape, anticlockwise and long side first."""
    corners = shapely.get_coordinates(shapely.oriented_envelope(shapely.buffer(shapes, 1e-3, 1))).reshape(
        -1, 5, 2
    )
    clockwise = cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 1]) < 0
    corners[clockwise] = corners[clockwise, ::-1]
    starts_short = lengths(corners[:, 1] - corners[:, 0]) < lengths(corners[:, 2] - corners[:, 1])
    frames: Floats = np.where(starts_short[:, None, None], corners[:, 1:], corners[:, :4])
    return frames


def _facade(widths: Floats, heights: Floats) -> Floats:
    """Bays along each wall, and storeys down from its top. A wall too short for a window gets none."""
    bays, zero = np.floor(widths / _BAY + 0.2), np.zeros(len(widths))
    top = np.where(bays > 0, 0.0, -1.0)
    bottom = np.where(bays > 0, heights / STOREY, -1.0)
    corners = [(zero, bottom), (bays, bottom), (bays, top), (zero, top)]
    return quads(*(np.column_stack(corner) for corner in corners))


def _flat_roofs(shapes: Geometry, heights: Floats) -> tuple[Floats, Ints]:
    triangles, building = triangles_of(shapes)
    return with_heights(triangles, heights[building, None]), building


def _pitched_roofs(frames: Floats, eaves: Floats, rises: Floats, scale: float) -> tuple[Floats, Floats]:
    """The two slopes of each roof, and its two gables."""
    a, b, c, d = frames.transpose(1, 0, 2)
    along, across = unit(b - a) * _EAVES / scale, unit(d - a) * _EAVES / scale
    drip = eaves - rises * 2 * _EAVES / (lengths(d - a) * scale)
    near, far = with_heights((a + d) / 2, eaves + rises), with_heights((b + c) / 2, eaves + rises)
    ridge = near - with_heights(along, 0.0), far + with_heights(along, 0.0)
    slopes = [
        quads(with_heights(a - along - across, drip), with_heights(b + along - across, drip), *ridge[::-1]),
        quads(with_heights(c + along + across, drip), with_heights(d - along + across, drip), *ridge),
    ]
    gables = [
        np.stack([with_heights(left, eaves), with_heights(right, eaves), peak], axis=1)
        for left, right, peak in ((d, a, near), (b, c, far))
    ]
    return np.concatenate(slopes), np.concatenate(gables)
