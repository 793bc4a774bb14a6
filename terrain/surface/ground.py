"""A surface in the form that the samplers read."""

import numpy as np

from terrain.arrays import Floats, Ints, repeat_ranges, with_heights
from terrain.atlas import GroundTile
from terrain.layout import CELLS, CUT, OUTSIDE
from terrain.mercator import TileGrid
from terrain.surface.build import Surface


def ground_tile(surface: Surface) -> GroundTile:
    mesh = surface.mesh
    tile = GroundTile.uniform(CUT)
    whole = ~mesh.is_cut[mesh.cells]
    columns, rows = mesh.points[mesh.triangles[whole]].astype(int).reshape(-1, 2).T
    tile.heights[rows, columns] = surface.heights[whole].ravel()
    tile.cell_surfaces.flat[mesh.cells[whole]] = surface.surfaces[whole]

    listed = ~whole & (surface.surfaces != OUTSIDE)
    triangles = [with_heights(mesh.points[mesh.triangles[listed]], surface.heights[listed])]
    cells, surfaces = [mesh.cells[listed]], [surface.surfaces[listed]]
    for layer in surface.layers:
        in_cells, cell = _spread_over_cells(surface.grid, layer.triangles)
        triangles.append(in_cells)
        cells.append(cell)
        surfaces.append(np.full(len(cell), layer.profile.road.surface, np.int8))
    all_cells = np.concatenate(cells)
    order = np.argsort(all_cells, kind="stable")
    return tile._replace(
        starts=np.searchsorted(all_cells[order], np.arange(CELLS * CELLS + 1)).astype(np.int32),
        triangles=np.concatenate(triangles)[order].astype(np.float32),
        triangle_surfaces=np.concatenate(surfaces)[order],
    )


def _spread_over_cells(grid: TileGrid, triangles: Floats) -> tuple[Floats, Ints]:
    """Each triangle in cell coordinates, once for each cell that its box touches."""
    corners = grid.to_cells(triangles[..., :2])
    low, high = (np.clip(end(corners, axis=1).astype(int), 0, CELLS - 1) for end in (np.min, np.max))
    columns, rows = (high - low + 1).T
    triangle, rank = repeat_ranges(columns * rows)
    row, column = np.divmod(rank, columns[triangle])
    cells = (low[triangle] + np.column_stack([column, row])) @ (1, CELLS)
    return with_heights(corners, triangles[..., 2])[triangle], cells
