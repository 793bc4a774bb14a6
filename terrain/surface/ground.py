"""A surface in the form that the samplers read."""

from collections.abc import Sequence

import numpy as np

from terrain.arrays import Floats, Ints, cross, repeat_ranges, with_heights
from terrain.geodesy.mercator import TileGrid
from terrain.layout import BRIDGE, CELLS, CUT, OUTSIDE, WATER
from terrain.sampling.resident_tiles import GroundTile
from terrain.shapes import triangles_of
from terrain.surface.aqueducts import aqueduct_triangles
from terrain.surface.build import Surface
from terrain.surface.buildings import Building, Prism
from terrain.surface.footways import Footway
from terrain.surface.roof_faces import Faces

# A little more, for what rounding moves a corner by.
_HALF_CELL = 0.501


def ground_tile(surface: Surface, *, with_aqueducts: bool, footways: Sequence[Footway] = ()) -> GroundTile:
    mesh = surface.mesh
    tile = GroundTile.uniform(CUT)
    whole = ~mesh.is_cut[mesh.cells]
    columns, rows = mesh.points[mesh.triangles[whole]].astype(int).reshape(-1, 2).T
    tile.heights[rows, columns] = surface.heights[whole].ravel()
    tile.cell_surfaces.flat[mesh.cells[whole]] = surface.surfaces[whole]

    listed = ~whole & (surface.surfaces != OUTSIDE)
    triangles = [with_heights(mesh.points[mesh.triangles[listed]], surface.heights[listed])]
    cells, surfaces = [mesh.cells[listed]], [surface.surfaces[listed]]
    layers = [(layer.triangles, layer.profile.road.surface) for layer in surface.layers]
    if footways:
        layers.append((np.concatenate([footway.triangles for footway in footways]), BRIDGE))
    if with_aqueducts:
        layers += zip(aqueduct_triangles(surface.grid, surface.aqueducts), (WATER, BRIDGE), strict=True)
    for layer, kind in layers:
        corners = surface.grid.to_cells(layer[..., :2])
        triangle, cell = _spread_over_cells(corners)
        triangles.append(with_heights(corners, layer[..., 2])[triangle])
        cells.append(cell)
        surfaces.append(np.full(len(cell), kind, np.int8))
    order, starts = _by_cell(np.concatenate(cells))
    return tile._replace(
        starts=starts,
        triangles=np.concatenate(triangles)[order].astype(np.float32),
        triangle_surfaces=np.concatenate(surfaces)[order],
    )


def with_solids(tile: GroundTile, grid: TileGrid, prisms: Sequence[Prism], trunks: Floats) -> GroundTile:
    """`trunks` are in the form of its solids already."""
    corners, prism = triangles_of(np.array([prism.shape for prism in prisms], object))
    heights = np.reshape([prism[1:] for prism in prisms], (-1, 1, 2))[prism]
    solids = np.concatenate([np.concatenate([grid.to_cells(corners), heights], axis=1), trunks])
    solid, cells = _cells_touched(solids[:, :3])
    order, starts = _by_cell(cells)
    return tile._replace(solid_starts=starts, solids=solids[solid[order]].astype(np.float32))


def with_roofs(tile: GroundTile, grid: TileGrid, buildings: Sequence[Building]) -> GroundTile:
    faces = Faces.joined([building.faces for building in buildings])
    faces = faces.only(np.argsort(faces.bottoms, kind="stable")[: np.count_nonzero(~np.isnan(faces.bottoms))])
    roofs = with_heights(grid.to_cells(faces.corners[..., :2]), faces.corners[..., 2])
    roof, cells = _cells_touched(roofs[..., :2])
    order, starts = _by_cell(cells)
    return tile._replace(
        roof_starts=starts,
        roof_numbers=roof[order].astype(np.int32),
        roofs=roofs.astype(np.float32),
        roof_bottoms=faces.bottoms.astype(np.float32),
    )


def _cells_touched(corners: Floats) -> tuple[Ints, Ints]:
    """Like `_spread_over_cells`, without the cells that lie wholly beyond one of a triangle's sides."""
    triangle, cells = _spread_over_cells(corners)
    sides = np.roll(corners, -1, axis=1) - corners
    sides *= np.where(cross(sides[:, 0], sides[:, 1]) < 0, -1, 1)[:, None, None]
    middles = np.column_stack([cells % CELLS, cells // CELLS]) + 0.5
    depths = cross(sides[triangle], middles[:, None] - corners[triangle])
    is_touched = (depths >= -_HALF_CELL * np.abs(sides).sum(axis=2)[triangle]).all(axis=1)
    return triangle[is_touched], cells[is_touched]


def _by_cell(cells: Ints) -> tuple[Ints, Ints]:
    """The order that sorts some entries by cell, and where each cell's then start."""
    order = np.argsort(cells, kind="stable")
    return order, np.searchsorted(cells[order], np.arange(CELLS * CELLS + 1)).astype(np.int32)


def _spread_over_cells(corners: Floats) -> tuple[Ints, Ints]:
    """Pairs of a triangle and a cell of the tile that its box touches."""
    low = np.floor(corners.min(axis=1)).astype(int).clip(min=0)
    high = np.floor(corners.max(axis=1)).astype(int).clip(max=CELLS - 1)
    columns, rows = (high - low + 1).clip(min=0).T
    triangle, rank = repeat_ranges(columns * rows)
    row, column = np.divmod(rank, columns[triangle])
    return triangle, (low[triangle] + np.column_stack([column, row])) @ (1, CELLS)
