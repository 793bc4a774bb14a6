"""How buildings look: walls with windows, and pitched roofs on the simple ones."""

from collections.abc import Sequence

import numpy as np

from terrain.arrays import Floats, Ints, lengths, quads, unit, with_heights
from terrain.scenery.parts import CONCRETE, Part, chance, curtain, merge, solid
from terrain.shapes import edges_of, triangles_of
from terrain.surface.buildings import STOREY, Building, Prism

_BAY = 3.2
_EAVES = 0.35
_WINDOWLESS = {"garage", "garages", "shed", "roof", "carport", "boathouse", "hangar", "warehouse", "barn"}
_WALLS = np.array(
    [
        (236, 231, 219), (228, 216, 192), (240, 238, 232), (214, 196, 166), (226, 205, 160),
        (205, 203, 196), (190, 128, 102), (222, 190, 168), (176, 186, 190), (232, 224, 204),
    ]
)  # fmt: skip
_TILES = np.array([(158, 82, 60), (140, 72, 56), (176, 104, 72), (84, 86, 92), (66, 68, 74), (112, 88, 76)])
_FLAT_ROOFS = np.array([(150, 148, 142), (124, 125, 126), (172, 166, 154), (160, 128, 108)])


def building_part(buildings: Sequence[Building], scale: float) -> Part:
    ids = np.array([building.feature.id for building in buildings])
    colours = _pick(_WALLS, ids, 1)
    has_windows = np.array([b.feature.tags.get("building") not in _WINDOWLESS for b in buildings])
    ground, eaves, rises = np.array([(b.ground, b.eaves, b.rise) for b in buildings]).T
    prisms = [prism for building in buildings for prism in building.prisms]
    owner = np.repeat(np.arange(len(buildings)), [len(building.prisms) for building in buildings])
    shapes = np.array([prism.shape for prism in prisms], object)
    bottoms, tops = np.reshape([prism[1:] for prism in prisms], (-1, 2)).T

    starts, ends, prism = edges_of(shapes)
    walls = curtain(starts, ends, np.tile(bottoms[prism, None], 2), np.tile(tops[prism, None], 2))
    facade = _facade(lengths(ends - starts) * scale * has_windows[owner[prism]], (tops - bottoms)[prism])
    is_flat, is_raised = (rises[owner] == 0) | (tops < eaves[owner]), bottoms > ground[owner]
    (roofs, roofed), (soffits, raised) = triangles_of(shapes[is_flat]), triangles_of(shapes[is_raised])
    is_pitched = rises > 0
    frames = np.array([building.frame for building in buildings])[is_pitched]
    slopes, gables = _pitched_roofs(frames, eaves[is_pitched], rises[is_pitched], scale)
    return merge(
        [
            solid(walls, np.tile(colours[owner[prism]], (2, 1)), facade),
            solid(
                with_heights(roofs, tops[is_flat][roofed, None]),
                _pick(_FLAT_ROOFS, ids[owner[is_flat]][roofed], 2),
            ),
            solid(with_heights(soffits[:, ::-1], bottoms[is_raised][raised, None]), CONCRETE),
            solid(slopes, np.tile(_pick(_TILES, ids[is_pitched], 3), (4, 1))),
            solid(gables, np.tile(colours[is_pitched], (2, 1))),
        ]
    )


def column_part(columns: Sequence[Prism]) -> Part:
    starts, ends, column = edges_of(np.array([column.shape for column in columns], object))
    heights = np.reshape([column[1:] for column in columns], (-1, 2))[column]
    return solid(curtain(starts, ends, heights[:, [0, 0]], heights[:, [1, 1]]), CONCRETE)


def _pick(palette: Ints, ids: Ints, salt: int) -> Ints:
    colours: Ints = palette[(chance(ids, salt) * len(palette)).astype(int)]
    return colours


def _facade(widths: Floats, heights: Floats) -> Floats:
    """Bays along each wall, and storeys down from its top. A wall too short for a window gets none."""
    bays, zero = np.floor(widths / _BAY + 0.2), np.zeros(len(widths))
    top = np.where(bays > 0, 0.0, -1.0)
    bottom = np.where(bays > 0, heights / STOREY, -1.0)
    corners = [(zero, bottom), (bays, bottom), (bays, top), (zero, top)]
    return quads(*(np.column_stack(corner) for corner in corners))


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
