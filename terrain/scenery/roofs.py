"""How roofs look: their colours, their finishes, and the paint of a helipad."""

from collections.abc import Iterator, Sequence

import numpy as np
import shapely
import shapely.affinity

from terrain.arrays import Floats, Geometry, Ints, leftward, unit, with_heights
from terrain.scenery.colours import picked, tagged_colours
from terrain.scenery.parts import PAINT, Finish, Part, facade, solid
from terrain.shapes import triangles_of
from terrain.sources.osm.roof_tags import RoofShape
from terrain.surface.buildings import Building
from terrain.surface.roof_faces import Face, Faces

_TILES = np.array(
    [
        (170, 104, 80), (146, 88, 72), (186, 128, 96), (104, 106, 112), (82, 84, 90), (122, 100, 88),
        (158, 98, 78), (134, 128, 122),
    ]
)  # fmt: skip
_FLAT_ROOFS = np.array([(160, 158, 152), (128, 129, 131), (182, 176, 164), (170, 140, 120), (142, 144, 138)])
# Copper, lead and zinc.
_SHEETS = np.array([(112, 158, 140), (118, 124, 130), (150, 156, 160)])
_CURVED = {RoofShape.DOME, RoofShape.ONION, RoofShape.ROUND}
_SMOOTH_MATERIALS = {
    **dict.fromkeys(("metal", "metal_sheet", "tin", "zinc"), (150, 156, 160)),
    **dict.fromkeys(("grass", "plants"), (104, 128, 76)),
    **dict.fromkeys(("tar_paper", "asphalt"), (84, 84, 86)),
    **dict.fromkeys(("concrete", "gravel", "eternit"), (160, 158, 152)),
    "copper": (112, 158, 140),
    "glass": (136, 164, 180),
    "thatch": (150, 128, 88),
}
_MATERIALS = {
    **_SMOOTH_MATERIALS,
    **dict.fromkeys(("roof_tiles", "tile", "tiles"), (164, 100, 78)),
    "slate": (82, 84, 90),
    "stone": (134, 128, 122),
    "wood": (122, 100, 88),
}
_PAD, _PAD_RING = (78, 92, 86), (222, 186, 60)
# In metres: the largest that a helipad's circle is painted.
_LARGEST_PAD = 11.0
# The H, in a circle of radius 1.
_LETTER = shapely.union_all(
    shapely.box([-0.27, 0.15, -0.2], [-0.45, -0.45, -0.06], [-0.15, 0.27, 0.2], [0.45, 0.45, 0.06])
)


def roof_parts(buildings: Sequence[Building], wall_colours: Ints, wall_finishes: Ints) -> Iterator[Part]:
    """Gables and stairheads take the colours and finishes that are given for each building."""
    faces = Faces.joined([building.faces for building in buildings])
    owners = np.repeat(np.arange(len(buildings)), [len(building.faces.kinds) for building in buildings])
    colours, is_wall = _roof_colours(buildings), faces.kinds == Face.WALL
    is_tiled = np.array([_is_tiled(building) for building in buildings])[owners] & (faces.kinds == Face.SLOPE)
    layout = np.zeros((len(owners), 1, 4))
    layout[:, 0, 3] = np.where(is_wall, wall_finishes[owners], is_tiled * Finish.TILES)
    is_drawn = faces.kinds != Face.PARAPET
    for number, building in enumerate(buildings):
        if building.helipad is not None:
            is_deck = (owners == number) & (faces.kinds == Face.DECK)
            if is_deck.any() and not building.roof.rise:
                is_deck &= faces.corners[:, 0, 2] == faces.corners[is_deck, 0, 2].max()
                is_drawn &= ~is_deck
                yield from _painted_deck(building, faces.corners[is_deck], colours[number])
    shades = np.where(is_wall[:, None], wall_colours[owners], colours[owners])
    yield facade(faces.corners[is_drawn], shades[is_drawn], layout[is_drawn])


def _roof_colours(buildings: Sequence[Building]) -> Ints:
    ids = np.array([building.feature.id for building in buildings])
    is_pitched, is_curved = np.array([(x.roof.rise > 0, x.roof.shape in _CURVED) for x in buildings]).T[
        ..., None
    ]
    usual = np.where(is_pitched, picked(_TILES, ids, 3), picked(_FLAT_ROOFS, ids, 2))
    usual = np.where(is_curved, picked(_SHEETS, ids, 3), usual)
    return tagged_colours([building.feature.tags for building in buildings], "roof", _MATERIALS, usual)


def _is_tiled(building: Building) -> bool:
    material = building.feature.tags.get("roof:material")
    return material not in _SMOOTH_MATERIALS if material else building.roof.shape not in _CURVED


def _painted_deck(building: Building, triangles: Floats, colour: Ints) -> Iterator[Part]:
    """The paint is cut into the deck, since a layer over it would flicker from afar."""
    deck, height = shapely.union_all(shapely.polygons(triangles[..., :2])), float(triangles[0, 0, 2])
    coats: list[tuple[Geometry, Ints | tuple[int, int, int]]] = [(deck, colour)]
    frame = building.roof.frames[0]
    for pad in shapely.get_parts(deck.intersection(building.helipad)):
        if pad.area:
            spoke = shapely.maximum_inscribed_circle(pad)
            centre, radius = (
                shapely.get_point(spoke, 0),
                min(spoke.length, _LARGEST_PAD / building.roof.scale),
            )
            centre = pad.centroid if pad.contains(pad.centroid.buffer(0.95 * radius)) else centre
            along = unit(frame[1] - frame[0]) * radius * 0.7
            letter = shapely.affinity.affine_transform(
                _LETTER, [*np.column_stack([along, leftward(along)]).flat, centre.x, centre.y]
            )
            discs = (centre.buffer(share * radius, quad_segs=6) for share in (0.95, 0.72, 0.63))
            coats += [*zip(discs, (_PAD, _PAD_RING, _PAD), strict=True), (letter, PAINT)]
    for number, (shape, paint) in enumerate(coats):
        shown = shape.difference(shapely.union_all([later for later, _ in coats[number + 1 :]]))
        yield solid(with_heights(triangles_of(np.array([shown]))[0], height), paint)
