"""How buildings look: their colours, and the layout of their windows."""

from collections.abc import Callable, Sequence

import numpy as np

from terrain.arrays import Floats, lengths, quads, with_heights
from terrain.geodesy.mercator import TileGrid
from terrain.scenery.colours import picked, tagged_colours
from terrain.scenery.parts import CONCRETE, Finish, Part, chance, curtain, facade, merge, solid
from terrain.scenery.roofs import roof_parts
from terrain.shapes import edges_of, triangles_of
from terrain.sources.osm.storeys import STOREY
from terrain.surface.buildings import Building, Prism
from terrain.surface.roof_faces import is_seam

# In metres.
_BAY = 3.1
# In metres: an untyped building that is lower than the first is a house, and one over the second a tower.
_HOUSE, _TOWER = 10.0, 24.0
_FINISHES = {
    **dict.fromkeys(("garage", "garages", "shed", "roof", "carport", "boathouse"), Finish.SHED),
    **dict.fromkeys(("hangar", "warehouse", "barn", "industrial", "farm_auxiliary"), Finish.SHED),
    **dict.fromkeys(("office", "commercial", "hospital", "school", "university", "retail"), Finish.OFFICE),
    **dict.fromkeys(("church", "cathedral", "chapel", "castle", "tower"), Finish.MASONRY),
}
_STRONGHOLDS, _RESIDENCES = {"castle", "fort", "tower", "city_gate"}, {"palace", "stately", "manor"}
_WALLS = np.array(
    [
        (240, 235, 222), (234, 220, 190), (244, 242, 236), (222, 200, 164), (238, 212, 150), (212, 210, 202),
        (204, 142, 112), (234, 196, 172), (186, 202, 208), (238, 228, 204), (200, 210, 178), (242, 236, 214),
    ]
)  # fmt: skip
_STONES = np.array([(206, 198, 182), (220, 212, 194), (190, 184, 172), (226, 220, 206)])
_MATERIALS = {
    **dict.fromkeys(("wood", "timber_framing"), (158, 122, 88)),
    **dict.fromkeys(("stone", "limestone"), (196, 188, 172)),
    **dict.fromkeys(("metal", "steel"), (176, 182, 186)),
    "brick": (178, 112, 88),
    "sandstone": (210, 184, 142),
    "concrete": (190, 188, 180),
}


def building_part(
    buildings: Sequence[Building], grid: TileGrid, ground_at: Callable[[Floats], Floats]
) -> Part:
    ids = np.array([building.feature.id for building in buildings])
    ground, eaves = np.array([(building.ground, building.roof.eaves) for building in buildings]).T
    tags = [building.feature.tags for building in buildings]
    finishes = [_finish(b, luck) for b, luck in zip(buildings, chance(ids, 4), strict=True)]
    is_masonry = np.equal(finishes, Finish.MASONRY)
    usual = np.where(is_masonry[:, None], picked(_STONES, ids, 1), picked(_WALLS, ids, 1))
    colours = tagged_colours(tags, "building", _MATERIALS, usual)
    finishes_and_luck = np.array(finishes) + (0.05 + 0.9 * chance(ids, 5)).round(2)

    prisms = [prism for building in buildings for prism in building.prisms]
    owner = np.repeat(np.arange(len(buildings)), [len(building.prisms) for building in buildings])
    shapes = np.array([prism.shape for prism in prisms], object)
    bottoms, tops = np.reshape([prism[1:] for prism in prisms], (-1, 2)).T

    starts, ends, prism = edges_of(shapes)
    parapets = np.array([building.parapet_on(x) for building in buildings for x in building.prisms])
    wholes = np.array([building.pieced_roof for building in buildings], object)[owner[prism]]
    crests = tops[prism] - parapets[prism] * is_seam(starts, ends, wholes)
    walls = curtain(starts, ends, np.tile(bottoms[prism, None], 2), np.tile(crests[:, None], 2))
    feet = ground_at(np.vstack([starts, ends])).reshape(2, -1) if grid.is_finest else np.nan
    of_wall = owner[prism]
    feet = np.fmax(feet, np.tile(ground[of_wall], (2, 1)))
    layout = _layout(
        lengths(ends - starts) * grid.scale,
        bottoms[prism],
        crests,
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

    is_raised = bottoms > ground[owner]
    soffits, raised = triangles_of(shapes[is_raised])
    parts.append(solid(with_heights(soffits[:, ::-1], bottoms[is_raised][raised, None]), CONCRETE))
    parts += roof_parts(buildings, colours, np.where(is_masonry, Finish.MASONRY, Finish.PLAIN))
    return merge(parts)


def column_part(columns: Sequence[Prism]) -> Part:
    starts, ends, column = edges_of(np.array([column.shape for column in columns], object))
    heights = np.reshape([column[1:] for column in columns], (-1, 2))[column]
    return solid(curtain(starts, ends, heights[:, [0, 0]], heights[:, [1, 1]]), CONCRETE)


def _finish(building: Building, luck: float) -> Finish:
    tags, volume = building.feature.tags, building.volume
    height = volume.overall if volume.is_part else building.roof.eaves - building.ground
    if tags.get("building:material") == "glass":
        return Finish.GLASS
    if tags.get("historic") in _STRONGHOLDS:
        material = tags.get("building:material")
        is_lived_in = material == "plaster" if material else tags.get("castle_type") in _RESIDENCES
        return Finish.HOUSE if is_lived_in else Finish.MASONRY
    if tags.get("building") in _FINISHES:
        return _FINISHES[tags["building"]]
    if building.roof.rise:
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
