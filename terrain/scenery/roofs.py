"""The shapes of roofs."""

import numpy as np
import shapely

from terrain.arrays import Floats, Geometry, Ints, leftward, lengths, quads, unit, with_heights
from terrain.geodesy.mercator import TileGrid
from terrain.scenery.parts import curtain
from terrain.shapes import edges_of, triangles_of
from terrain.surface.buildings import ROOF_SLOPE

# In metres: how far a roof overhangs, and the half length, half width and height of a stairhead.
_EAVES = 0.4
_HUT = (2.4, 1.7, 2.2)


def gabled_roofs(frames: Floats, eaves: Floats, rises: Floats, scale: float) -> tuple[Floats, Floats]:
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


def hipped_roofs(shapes: Geometry, eaves: Floats, rises: Floats, grid: TileGrid) -> tuple[Floats, Ints]:
    """Slopes from every wall up to a flat top, and the roof of each triangle."""
    plain = shapely.simplify(shapes, 0.7 * _EAVES / grid.scale)
    outer = (
        shapely.buffer(plain, _EAVES / grid.scale, join_style="mitre", mitre_limit=2)
        if grid.is_finest
        else shapes
    )
    inner = shapely.buffer(plain, -rises / ROOF_SLOPE / grid.scale, join_style="mitre", mitre_limit=2)
    inner = shapely.simplify(inner, 0.8 / grid.scale)
    (slopes, sloped), (tops, topped) = triangles_of(shapely.difference(outer, inner)), triangles_of(inner)
    corners, roof = np.concatenate([slopes, tops]), np.concatenate([sloped, topped])
    is_high = np.isin(corners @ (1, 1j), shapely.get_coordinates(inner) @ (1, 1j))
    # A little over the walls, and by a different gap for each, since the eaves of neighbours overlap.
    low = eaves + 0.02 + 0.01 * (np.arange(len(eaves)) % 8)
    return with_heights(corners, np.where(is_high, (eaves + rises)[roof, None], low[roof, None])), roof


def roof_huts(shapes: Geometry, decks: Floats, scale: float) -> tuple[Floats, Ints]:
    """A stairhead on each flat roof with room, square to its longest side, and each triangle's roof."""
    starts, ends, shape = edges_of(shapes)
    by_length = np.argsort(lengths(ends - starts))
    along = np.zeros((len(shapes), 2))
    along[shape[by_length]] = unit(ends - starts)[by_length] / scale
    middles = shapely.point_on_surface(shapes)
    roofs = np.flatnonzero(shapely.distance(middles, shapely.boundary(shapes)) * scale > 1.6 * _HUT[0])
    centre = shapely.get_coordinates(middles[roofs])
    along = along[roofs]
    decks = np.tile(decks[roofs, None], 2)
    ring = [
        centre + x * _HUT[0] * along + y * _HUT[1] * leftward(along)
        for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))
    ]
    faces = [curtain(ring[i - 1], ring[i], decks, decks + _HUT[2]) for i in range(4)]
    faces.append(quads(*(with_heights(corner, decks[:, 0] + _HUT[2]) for corner in ring)))
    return np.concatenate(faces), np.tile(roofs, 10)
