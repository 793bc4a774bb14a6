"""How buildings look: their colours, the layout of their windows, and their roofs."""

from collections.abc import Callable, Sequence

import numpy as np
import shapely
from PIL import ImageColor

from terrain.arrays import Floats, Ints, lengths, quads, with_heights
from terrain.geodesy.mercator import TileGrid
from terrain.scenery.parts import CONCRETE, Finish, Part, chance, curtain, facade, merge, solid
from terrain.scenery.roofs import gabled_roofs, hipped_roofs, roof_huts
from terrain.shapes import edges_of, triangles_of
from terrain.sources.osm.features import Tags
from terrain.sources.osm.storeys import STOREY
from terrain.surface.buildings import Building, Prism

# In metres.
_BAY, _PARAPET = 3.1, 0.45
# In metres: an untyped building that is lower than the first is a house, and one over the second a tower.
_HOUSE, _TOWER = 10.0, 24.0
_FINISHES = {
    **dict.fromkeys(("garage", "garages", "shed", "roof", "carport", "boathouse"), Finish.SHED),
    **dict.fromkeys(("hangar", "warehouse", "barn", "industrial", "farm_auxiliary"), Finish.SHED),
    **dict.fromkeys(("office", "commercial", "hospital", "school", "university", "retail"), Finish.OFFICE),
    **dict.fromkeys(("church", "cathedral", "chapel", "castle", "tower"), Finish.MASONRY),
}
_WALLS = np.array(
    [
        (240, 235, 222), (234, 220, 190), (244, 242, 236), (222, 200, 164), (238, 212, 150), (212, 210, 202),
        (204, 142, 112), (234, 196, 172), (186, 202, 208), (238, 228, 204), (200, 210, 178), (242, 236, 214),
    ]
)  # fmt: skip
_TILES = np.array(
    [
        (170, 104, 80), (146, 88, 72), (186, 128, 96), (104, 106, 112), (82, 84, 90), (122, 100, 88),
        (158, 98, 78), (134, 128, 122),
    ]
)  # fmt: skip
_FLAT_ROOFS = np.array([(160, 158, 152), (128, 129, 131), (182, 176, 164), (170, 140, 120), (142, 144, 138)])
# A tagged colour is mixed with this share of grey, since mappers write `red` for brick.
_WEATHERING = 0.5


def building_part(
    buildings: Sequence[Building], grid: TileGrid, ground_at: Callable[[Floats], Floats]
) -> Part:
    ids = np.array([building.feature.id for building in buildings])
    ground, eaves, rises, is_hipped = np.array(
        [(b.ground, b.eaves, b.rise, b.is_hipped) for b in buildings]
    ).T
    colours = _colours(buildings, "building:colour", _pick(_WALLS, ids, 1))
    usual = np.where(rises[:, None] > 0, _pick(_TILES, ids, 3), _pick(_FLAT_ROOFS, ids, 2))
    roof_colours = _colours(buildings, "roof:colour", usual)
    finishes = [_finish(b, luck) for b, luck in zip(buildings, chance(ids, 4), strict=True)]
    finishes_and_luck = np.array(finishes) + (0.05 + 0.9 * chance(ids, 5)).round(2)

    prisms = [prism for building in buildings for prism in building.prisms]
    owner = np.repeat(np.arange(len(buildings)), [len(building.prisms) for building in buildings])
    shapes = np.array([prism.shape for prism in prisms], object)
    shapes = shapely.simplify(shapes, 0.05 if grid.is_finest else grid.cell / 20)
    bottoms, tops = np.reshape([prism[1:] for prism in prisms], (-1, 2)).T

    starts, ends, prism = edges_of(shapes)
    walls = curtain(starts, ends, np.tile(bottoms[prism, None], 2), np.tile(tops[prism, None], 2))
    feet = ground_at(np.vstack([starts, ends])).reshape(2, -1) if grid.is_finest else np.nan
    of_wall = owner[prism]
    feet = np.fmax(feet, np.tile(ground[of_wall], (2, 1)))
    layout = _layout(
        lengths(ends - starts) * grid.scale,
        bottoms[prism],
        tops[prism],
        feet,
        eaves[of_wall],
        ground[of_wall],
    )
    parts = [
        facade(
            walls,
            np.tile(colours[of_wall], (2, 1)),
            with_heights(layout, np.tile(finishes_and_luck[of_wall], 2)[:, None]),
        )
    ]

    is_top, is_raised = tops >= eaves[owner], bottoms > ground[owner]
    is_flat, is_gabled = (rises[owner] == 0) | ~is_top, (rises > 0) & (is_hipped == 0)
    (flats, roofed), (soffits, raised) = triangles_of(shapes[is_flat]), triangles_of(shapes[is_raised])
    decks = (tops - _PARAPET * (is_top & (tops - bottoms > STOREY)))[is_flat]
    parts.append(solid(with_heights(flats, decks[roofed, None]), roof_colours[owner[is_flat]][roofed]))
    parts.append(solid(with_heights(soffits[:, ::-1], bottoms[is_raised][raised, None]), CONCRETE))
    frames = np.array([building.frame for building in buildings])[is_gabled]
    slopes, gables = gabled_roofs(frames, eaves[is_gabled], rises[is_gabled], grid.scale)
    parts.append(solid(slopes, np.tile(roof_colours[is_gabled], (4, 1)), Finish.TILES))
    parts.append(solid(gables, np.tile(colours[is_gabled], (2, 1))))
    hipped = owner[under_hips := is_top & (is_hipped[owner] > 0)]
    hips, roof = hipped_roofs(shapes[under_hips], eaves[hipped], rises[hipped], grid)
    parts.append(solid(hips, roof_colours[hipped][roof], Finish.TILES))
    if grid.is_finest:
        has_stairs = (tops - ground[owner])[is_flat] > _HOUSE
        huts, roof = roof_huts(shapes[is_flat][has_stairs], decks[has_stairs], grid.scale)
        parts.append(solid(huts, colours[owner[is_flat]][has_stairs][roof]))
    return merge(parts)


def column_part(columns: Sequence[Prism]) -> Part:
    starts, ends, column = edges_of(np.array([column.shape for column in columns], object))
    heights = np.reshape([column[1:] for column in columns], (-1, 2))[column]
    return solid(curtain(starts, ends, heights[:, [0, 0]], heights[:, [1, 1]]), CONCRETE)


def _pick(palette: Ints, ids: Ints, salt: int) -> Ints:
    colours: Ints = palette[(chance(ids, salt) * len(palette)).astype(int)]
    return colours


def _colours(buildings: Sequence[Building], key: str, usual: Ints) -> Ints:
    tagged = (_tagged_colour(building.feature.tags, key) for building in buildings)
    return np.array([own if tag is None else tag for tag, own in zip(tagged, usual, strict=True)])


def _tagged_colour(tags: Tags, key: str) -> Floats | None:
    try:
        colour = np.array(ImageColor.getrgb(tags[key].replace("_", "").replace(" ", ""))[:3])
    except (KeyError, ValueError):
        return None
    grey = np.clip(colour.mean() + 50, 110, 235)
    return np.asarray(np.clip(colour + _WEATHERING * (grey - colour), 0, 255))


def _finish(building: Building, luck: float) -> Finish:
    tags, height = building.feature.tags, building.eaves - building.ground
    if tags.get("building:material") == "glass":
        return Finish.GLASS
    if tags.get("building") in _FINISHES:
        return _FINISHES[tags["building"]]
    if building.rise:
        return Finish.HOUSE if height < _HOUSE else Finish.BLOCK if luck < 0.8 else Finish.BALCONIES
    if height > _TOWER:
        return Finish.BALCONIES if luck < 0.6 else Finish.BLOCK if luck < 0.85 else Finish.GLASS
    return (
        Finish.BLOCK if luck < 0.4 else Finish.BALCONIES if luck < 0.7 and height > _HOUSE else Finish.OFFICE
    )


def _layout(
    widths: Floats, bottoms: Floats, tops: Floats, feet: Floats, eaves: Floats, lowest: Floats
) -> Floats:
    """At each corner: bays along the wall, and storeys down from the eaves and up from the ground.

    A building has whole storeys over its lowest ground. A wall too short for a window has no bays.
    """
    storey = np.maximum((eaves - lowest) / np.maximum(((eaves - lowest) / STOREY - 0.15).round(), 1), 1.0)
    bays = np.floor(widths / _BAY + 0.2)
    corners = [
        (0 * bays, bottoms, feet[0]),
        (bays, bottoms, feet[1]),
        (bays, tops, feet[1]),
        (0 * bays, tops, feet[0]),
    ]
    layout = quads(
        *(np.column_stack([x, (eaves - y) / storey, (y - foot) / storey]) for x, y, foot in corners)
    )
    # Round figures compress well.
    return (layout * 64).round() / 64
