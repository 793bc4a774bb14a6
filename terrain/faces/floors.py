"""A ground tile's surfaces as lists of triangles, and the steps between them."""

import numpy as np
import shapely

from terrain.arrays import Bools, Floats, Ints, Records, closest_on_segments, leftward, lengths, unit
from terrain.faces.records import (
    LOWEST_WALL,
    distinct,
    edges_of_triangles,
    oriented,
    signed_areas,
    twins_of,
    wall_faces,
)
from terrain.geodesy.mercator import TileGrid
from terrain.layout import BRIDGE, CELLS, TERRAIN, TUNNEL, WATER
from terrain.sampling.resident_tiles import GroundTile, ResidentTiles, tile_key
from terrain.sampling.sampler import surfaces_at
from terrain.scenery.ground_parts import TUNNEL_HEADROOM
from terrain.surface.layers import WALKWAY

# In metres: farther than the ground's vertices are from the outlines that they were snapped to.
NUDGE = 0.02
# In metres: water with ground this far under it flows in an aqueduct.
_ALOFT = 0.1
# In metres: how far a deck or a floor may be above or below the middle of a piece of its road.
_ROAD_LEVEL = 1.5
_HALVES = np.array([[(0, 0), (1, 0), (1, 1)], [(0, 0), (1, 1), (0, 1)]])


class Floors:
    """Triangles have the shape (count, 3, 3), and are `oriented`.

    Attributes:
        land, surfaces: The triangles of the ground and the water, and what each is.
        decks, tunnels, aqueducts: Those above and below them. The last are of water.
        cell: The metres along a cell's side.
    """

    def __init__(self, tile: GroundTile, grid: TileGrid) -> None:
        self.tile, self.grid, self.cell = tile, grid, grid.cell * grid.scale
        self._resident = ResidentTiles()
        self._resident.add(tile_key(0, 0), tile)
        kept = distinct(tile.triangles)
        kept = kept[signed_areas(tile.triangles[kept]) != 0]
        listed, surfaces = oriented(tile.triangles[kept]).astype(float), tile.triangle_surfaces[kept]
        middles = listed.mean(axis=1)
        is_aloft = (surfaces == WATER) & (self.land_at(middles, -np.inf) < middles[:, 2] - _ALOFT)
        is_land = (surfaces < BRIDGE) & ~is_aloft
        whole, whole_surfaces = _whole_cells(tile)
        self.land = np.concatenate([whole, listed[is_land]])
        self.surfaces = np.concatenate([whole_surfaces, surfaces[is_land]])
        self.decks, self.tunnels = listed[surfaces == BRIDGE], listed[surfaces == TUNNEL]
        self.aqueducts = listed[is_aloft]

    def at(self, points: Floats, below: Floats | float, *, layers: bool = True) -> tuple[Ints, Floats]:
        """Surfaces and heights as solvers find them. A point beyond the tile reads its edge."""
        cells = np.clip(np.ascontiguousarray(points[:, :2], float), 0.0, CELLS - 1e-9)
        surfaces, heights = np.empty(len(cells), np.int8), np.empty(len(cells))
        surfaces_at(self._resident.arrays, cells, np.full(len(cells), below), layers, surfaces, heights)
        return surfaces, heights

    def land_at(self, points: Floats, below: float = np.inf) -> Floats:
        return self.at(points, below, layers=False)[1]

    def tunnel_under(self, points: Floats, below: Floats) -> Floats:
        """The height of the highest surface at or under a height, if that is a tunnel's floor, or NaN."""
        surfaces, heights = self.at(points, below)
        return np.where((surfaces == TUNNEL) & (heights <= below), heights, np.nan)

    def carry_roads(self, triangles: Floats) -> Bools:
        """Which triangles of decks or tunnels are for cars, and not for trains or people."""
        signs, middles, is_road = self.tile.signs, triangles.mean(axis=1), np.zeros(len(triangles), bool)
        if len(signs) and len(triangles):
            starts = np.column_stack([signs["x"], signs["y"]])
            ends = starts + np.column_stack([signs["east"], signs["north"]])
            starts, ends = self.grid.to_cells(starts), self.grid.to_cells(ends)
            reaches = (signs["half_width"] + WALKWAY) / self.cell
            low, high = np.minimum(starts, ends).T - reaches, np.maximum(starts, ends).T + reaches
            sign, own = shapely.STRtree(shapely.points(middles[:, :2])).query(shapely.box(*low, *high))
            gaps = lengths(closest_on_segments(middles[own, :2], starts[sign], ends[sign]) - middles[own, :2])
            is_level = np.abs(signs["height"][sign] - middles[own, 2]) < _ROAD_LEVEL
            is_road[own[is_level & (gaps < reaches[sign])]] = True
        return is_road


def step_faces(floors: Floors) -> Records:
    """Kerbs, quays, weirs, and the faces of portals, which leave the tunnel itself open."""
    edges = edges_of_triangles(floors.land)
    twins = twins_of(edges[..., :2])
    feet = edges[twins, ::-1, 2]
    is_step = (twins >= 0) & (edges[..., 2] - feet > LOWEST_WALL).any(axis=1)
    edges, feet = edges[is_step], feet[is_step]
    middles = edges.mean(axis=1)
    inward = leftward(unit(edges[:, 1] - edges[:, 0])) * NUDGE / floors.cell
    vaults = floors.tunnel_under(middles[:, :2] + inward, middles[:, 2] - NUDGE) + TUNNEL_HEADROOM
    return wall_faces(edges, np.fmax(feet, vaults[:, None]), TERRAIN)


def _whole_cells(tile: GroundTile) -> tuple[Floats, Ints]:
    rows, columns = np.nonzero(tile.cell_surfaces >= 0)
    corners = (np.column_stack([columns, rows])[:, None, None] + _HALVES).reshape(-1, 3, 2)
    heights = tile.heights[corners[..., 1], corners[..., 0], None]
    return np.concatenate([corners, heights], axis=2, dtype=float), tile.cell_surfaces[rows, columns].repeat(
        2
    )
