"""A surface as drawable parts, closed with walls where it steps and skirts where it ends."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from terrain.arrays import Floats, Geometry, Ints, lattice, quads, with_heights
from terrain.geodesy.mercator import TileGrid
from terrain.roads.road import Road
from terrain.scenery.parts import CONCRETE, Part, coloured, curtain, solid
from terrain.shapes import Outline, contains
from terrain.surface.aqueducts import aqueduct_triangles
from terrain.surface.build import Material, Surface

TUNNEL_HEADROOM = 4.8
BALLAST = (122, 113, 104)
# Skirts hide the gap to a neighbour of another zoom. They hang this many cells deep.
_SKIRT_CELLS = 3.0
_SHORT_SKIRT = 0.3
_SMALLEST_STEP = 0.005
# The shore attribute tells distances up to this many metres, or two cells.
_SHORE_REACH = 60.0
# On water that is less than this many metres wide on average, it is -1.
_NARROW = 8.0
# A distant tile of open water has so many squares across, from the zoom at which the Earth's curve allows.
_OPEN_SQUARES, _OPEN_ZOOM = 16, 6
_ROAD_COLOURS = {
    Material.ASPHALT: (96, 97, 100),
    Material.GRAVEL: (150, 138, 116),
    Material.CONCRETE: (166, 162, 154),
    Material.BALLAST: BALLAST,
}


class _HalfEdges(NamedTuple):
    """Each side of each drawn triangle, with the triangle on its left."""

    vertices: Ints
    heights: Floats
    """These two are of both ends."""
    materials: Ints
    twins: Ints
    """The same side of the triangle across it, or -1."""


def ground_parts(surface: Surface, waters: Sequence[Geometry]) -> dict[str, Part]:
    edges = _half_edges(surface)
    skirts, skirt_materials = _skirts(surface, edges)
    corners = np.concatenate([surface.corners, skirts])
    materials = np.concatenate([surface.materials, skirt_materials])
    wet, aloft = corners[materials == Material.WATER], aqueduct_triangles(surface.grid, surface.aqueducts)[0]
    shores = np.concatenate([_shore_distances(surface, waters, wet), np.full((len(aloft), 3, 1), -1.0)])
    if _is_open_water(surface, shores):
        wet = _open_water(surface.grid, float(surface.heights.flat[0]))
        shores = np.full((len(wet), 3, 1), shores.flat[0])
    is_road = np.isin(materials, list(_ROAD_COLOURS))
    roads = np.concatenate([corners[is_road], *(layer.triangles for layer in surface.layers)])
    decks = [
        np.tile(_ROAD_COLOURS[_material_of(layer.profile.road)], (len(layer.triangles), 1))
        for layer in surface.layers
    ]
    colours = np.concatenate([np.zeros((is_road.sum(), 3), int), *decks])
    for material, colour in _ROAD_COLOURS.items():
        colours[np.flatnonzero(materials[is_road] == material)] = colour
    return {
        "terrain": Part(corners[materials == Material.LAND], {}),
        "water": Part(np.concatenate([wet, aloft]), {"_SHORE": shores}),
        "roads": coloured(roads, colours),
        "structures": solid(_walls(surface, edges), CONCRETE),
    }


def _is_open_water(surface: Surface, shores: Floats) -> bool:
    """Whether a tile is all one level sheet, far from any shore. A finest one keeps what hulls touch."""
    grid = surface.grid
    if grid.is_finest or grid.tile.z < _OPEN_ZOOM or (surface.materials != Material.WATER).any():
        return False
    return bool(np.ptp(surface.heights) < _SMALLEST_STEP and np.ptp(shores) == 0)


def _open_water(grid: TileGrid, level: float) -> Floats:
    """With its skirts."""
    west, south, east, north = grid.bounds
    count = _OPEN_SQUARES + 1
    plan = lattice(np.linspace(west, east, count), np.linspace(south, north, count))
    points = with_heights(plan, np.full(len(plan), level)).reshape(count, count, 3)
    corners = points[:-1, :-1], points[:-1, 1:], points[1:, 1:], points[1:, :-1]
    rim = np.vstack([points[0, :-1], points[:-1, -1], points[-1, :0:-1], points[:0:-1, 0]])[:, :2]
    tops = np.full((len(rim), 2), level)
    skirts = curtain(rim, np.roll(rim, -1, axis=0), tops - _SKIRT_CELLS * grid.cell * grid.scale, tops)
    return np.concatenate([quads(*(x.reshape(-1, 3) for x in corners)), skirts])


def _material_of(structure: Road) -> Material:
    return Material.BALLAST if structure.is_railway and not structure.is_paved else Material.ASPHALT


def _half_edges(surface: Surface) -> _HalfEdges:
    drawn = surface.materials != Material.NOTHING
    sides = [(0, 1), (1, 2), (2, 0)]
    vertices, heights = (x[drawn][:, sides].reshape(-1, 2) for x in (surface.mesh.triangles, surface.heights))
    keys = np.minimum(*vertices.T) << 32 | np.maximum(*vertices.T)
    order, twins = np.argsort(keys), np.full(len(keys), -1)
    pairs = np.flatnonzero(np.diff(keys[order]) == 0)
    twins[order[pairs]], twins[order[pairs + 1]] = order[pairs + 1], order[pairs]
    return _HalfEdges(vertices, heights, np.repeat(surface.materials[drawn], 3), twins)


def _skirts(surface: Surface, edges: _HalfEdges) -> tuple[Floats, Ints]:
    rim = np.flatnonzero(edges.twins < 0)
    ends, materials = surface.grid.from_cells(surface.mesh.points[edges.vertices[rim]]), edges.materials[rim]
    # A long skirt would hang into a tunnel as a wall.
    is_short = shapely.intersects(surface.bores, shapely.linestrings(ends))
    depths = np.where(is_short, _SHORT_SKIRT, _SKIRT_CELLS * surface.grid.cell * surface.grid.scale)
    tops = edges.heights[rim]
    return curtain(ends[:, 0], ends[:, 1], tops - depths[:, None], tops), np.tile(materials, 2)


def _walls(surface: Surface, edges: _HalfEdges) -> Floats:
    """Kerbs, quays, weirs, and the faces of portals, which leave the tunnel itself open."""
    tops, bottoms = edges.heights, edges.heights[edges.twins][:, ::-1]
    steps = np.flatnonzero((edges.twins >= 0) & (np.maximum(*(tops - bottoms).T) > _SMALLEST_STEP))
    points = surface.grid.from_cells(surface.mesh.points[edges.vertices[steps]])
    tops, bottoms = tops[steps], bottoms[steps]
    in_bore = contains(surface.bores, points.mean(axis=1))
    vaults = surface.relief.tunnels(points[in_bore].reshape(-1, 2)).highest + TUNNEL_HEADROOM
    bottoms[in_bore] = np.fmax(bottoms[in_bore], vaults.reshape(-1, 2))
    return curtain(points[:, 0], points[:, 1], np.minimum(bottoms, tops), tops)


def _shore_distances(surface: Surface, waters: Sequence[Geometry], corners: Floats) -> Floats:
    grid = surface.grid
    wide = shapely.union_all(
        [shape for shape in waters if 2 * shape.area * grid.scale > _NARROW * shape.length]
    )
    shore = Outline(shapely.get_parts(wide), max(_SHORE_REACH / grid.scale, 2 * grid.cell))
    # Each corner is shared by about six triangles.
    spots, spot = np.unique(corners[..., 0] + 1j * corners[..., 1], return_inverse=True)
    distances = shore.distances(np.column_stack([spots.real, spots.imag]))
    metres = (distances[spot] * grid.scale).reshape(-1, 3, 1).round(1)
    return np.where(contains(wide, corners.mean(axis=1))[:, None, None], metres, -1.0)
