"""A tile's surface, from the water levels and road profiles that were settled before it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import shapely

from terrain.arrays import Floats, Geometry, Ints, with_heights
from terrain.elevation.dem import Dem
from terrain.layout import OUTSIDE, ROAD, RUNWAY, TERRAIN, WATER
from terrain.mercator import TileGrid
from terrain.osm.features import Feature
from terrain.roads.profiles import Profile
from terrain.shapes import area_of, clip_area
from terrain.surface.layers import Layer, build_layers, tunnel_shells
from terrain.surface.relief import Pool, Relief
from terrain.surface.tessellation import Tessellation, tessellate

# Metres between vertices along a road's edge, so that it follows the profile's curves.
_ROAD_EDGE_SPACING = 5.0


class Material(IntEnum):
    NOTHING = 0
    LAND = 1
    TUNNEL_COVER = 2
    WATER = 3
    ASPHALT = 4
    GRAVEL = 5


class _Region(NamedTuple):
    shape: Geometry
    surface: int
    material: Material
    heights: Callable[[Floats], Floats]


@dataclass(frozen=True)
class Surface:
    """Each triangle has its own corner heights, so land may stand above the water beside it."""

    grid: TileGrid
    mesh: Tessellation
    heights: Floats
    surfaces: Ints
    materials: Ints
    layers: list[Layer]
    relief: Relief
    tunnels: Geometry
    mouths: Geometry

    @property
    def corners(self) -> Floats:
        """(map x, map y, height) for each corner of each triangle."""
        return with_heights(self.grid.from_cells(self.mesh.points)[self.mesh.triangles], self.heights)


def build_surface(
    grid: TileGrid, dem: Dem, pools: Sequence[Pool], profiles: Sequence[Profile], pavings: Sequence[Feature]
) -> Surface:
    relief = Relief(grid, dem, pools, profiles)
    tunnels, discs = tunnel_shells(profiles)
    mouths = shapely.union_all(discs)
    decks = shapely.union_all([road.outline() for road, _ in profiles if not road.is_on_ground])
    bounds = grid.padded(grid.cell)
    # Where regions overlap, the first wins.
    regions = [
        _Region(shapely.box(*bounds).difference(dem.footprint), OUTSIDE, Material.NOTHING, relief.land),
        _Region(tunnels.intersection(mouths.buffer(1.0)), TERRAIN, Material.TUNNEL_COVER, relief.over_tunnel),
        *_road_regions(profiles, relief),
        *(_Region(pool.shape, WATER, Material.WATER, pool.levels) for pool in pools),
        _Region(shapely.union_all([paving.shape for paving in pavings]), ROAD, Material.ASPHALT, relief.land),
        _Region(tunnels, TERRAIN, Material.TUNNEL_COVER, relief.over_tunnel),
        # Vertices along a deck's edges let the ground be kept under it.
        _Region(decks.difference(tunnels), TERRAIN, Material.LAND, relief.land),
    ]
    regions = [region._replace(shape=clip_area(area_of(region.shape), bounds)) for region in regions]
    regions = [region for region in regions if not region.shape.is_empty]
    mesh = tessellate([shapely.transform(region.shape, grid.to_cells) for region in regions])
    # Last, so that NO_SHAPE indexes it.
    regions.append(_Region(None, TERRAIN, Material.LAND, relief.land))
    return Surface(
        grid,
        mesh,
        _corner_heights(grid, mesh, regions),
        np.array([region.surface for region in regions], np.int8)[mesh.shapes],
        np.array([region.material for region in regions])[mesh.shapes],
        build_layers(grid, profiles),
        relief,
        tunnels,
        mouths,
    )


def _road_regions(profiles: Sequence[Profile], relief: Relief) -> list[_Region]:
    regions = []
    for is_paved in (True, False):
        for surface in (RUNWAY, ROAD):
            roads = [road for road, _ in profiles if road.surface == surface and road.is_paved == is_paved]
            outlines = [shapely.segmentize(road.outline(), _ROAD_EDGE_SPACING / road.scale) for road in roads]
            material = Material.ASPHALT if is_paved else Material.GRAVEL
            regions.append(_Region(shapely.union_all(outlines), surface, material, relief.land))
    return regions


def _corner_heights(grid: TileGrid, mesh: Tessellation, regions: Sequence[_Region]) -> Floats:
    heights = np.zeros(mesh.triangles.shape)
    rules = list(dict.fromkeys(region.heights for region in regions))
    rule_of_triangle = np.array([rules.index(region.heights) for region in regions])[mesh.shapes]
    for rule in np.unique(rule_of_triangle):
        chosen = rule_of_triangle == rule
        used, corner = np.unique(mesh.triangles[chosen], return_inverse=True)
        heights[chosen] = rules[rule](grid.from_cells(mesh.points[used]))[corner]
    return heights
