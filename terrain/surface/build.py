"""A tile's surface, from the water levels, road profiles and platforms that were settled before it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from typing import NamedTuple

import numpy as np
import shapely

from terrain.arrays import Floats, Geometry, Ints, with_heights
from terrain.caching.stages import Stages, digest_of
from terrain.elevation.dem import Dem
from terrain.geodesy.mercator import TileGrid
from terrain.layout import BRIDGE, OUTSIDE, ROAD, RUNWAY, TERRAIN, WATER
from terrain.roads.footbridges import Footbridge
from terrain.roads.profiles import Profile
from terrain.roads.roadbed import Roadbed
from terrain.shapes import area_of, clip_area, contains
from terrain.surface import paving
from terrain.surface.aqueducts import TROUGH_DEPTH, Aqueduct
from terrain.surface.footbridges import raise_footbridge
from terrain.surface.footways import Footway
from terrain.surface.layers import TUNNEL_WALL, WALKWAY, RoadLayer, build_layers
from terrain.surface.platforms import Platform
from terrain.surface.relief import DECK_CLEARANCE, TUNNEL_HEIGHT, Relief, WaterSurface
from terrain.surface.tessellation import Tessellation, tessellate

_KERB_HEIGHT = 0.12


class Material(IntEnum):
    NOTHING = 0
    LAND = 1
    WATER = 2
    ASPHALT = 3
    GRAVEL = 4
    CONCRETE = 5
    BALLAST = 6


class _Zone(NamedTuple):
    shape: Geometry
    surface: int
    material: Material
    heights: Callable[[Floats], Floats]
    is_settled: bool = False
    """Its height allows for bridges and tunnels already."""
    is_roadway: bool = False


class _Level(NamedTuple):
    """The bridges or the tunnels of one layer. Land rises to roof a tunnel, and sinks under a deck."""

    floor: Geometry
    shell: Geometry
    """With its walls."""
    is_tunnel: bool
    bed: Roadbed


@dataclass(frozen=True)
class Surface:
    """Each triangle has its own corner heights, so land may stand above the water beside it."""

    grid: TileGrid
    mesh: Tessellation
    heights: Floats
    surfaces: Ints
    materials: Ints
    layers: list[RoadLayer]
    relief: Relief
    bores: Geometry
    """The area over tunnel floors."""
    roadways: list[tuple[Geometry, Material]]
    """What the roads and railways on the ground cover, with their corners and their concrete sidewalks."""
    aqueducts: Sequence[Aqueduct]
    footbridges: list[Footway]

    @property
    def corners(self) -> Floats:
        """(map x, map y, height) for each corner of each triangle."""
        return with_heights(self.grid.from_cells(self.mesh.points)[self.mesh.triangles], self.heights)


def build_surface(
    grid: TileGrid,
    dem: Dem,
    pools: Sequence[WaterSurface],
    profiles: Sequence[Profile],
    platforms: Sequence[Platform],
    aqueducts: Sequence[Aqueduct],
    stages: Stages,
    footbridges: Sequence[Footbridge] = (),
) -> Surface:
    """Its slow parts are `stages`, since the ground and the mesh of a tile may fall to different workers."""
    relief = Relief(grid, dem, pools, profiles, platforms)
    layers = build_layers(grid, profiles, relief.joints)
    footways = [x for bridge in footbridges for x in raise_footbridge(bridge, relief, profiles, pools)]
    levels = _levels(layers, relief)
    bounds = grid.padded(grid.cell)
    outside = shapely.box(*bounds).difference(dem.footprint)
    # Vertices along these let the ground be kept under decks and over tunnels.
    outlines = [
        *(shape for level in levels if level.is_tunnel for shape in (level.floor, level.shell)),
        # Decks side by side may be at different heights.
        *(layer.outline for layer in layers if layer.profile.road.surface == BRIDGE),
        *(aqueduct.outline() for aqueduct in aqueducts),
        *(footway.outline(grid.scale) for footway in footways),
    ]
    zones = [
        _Zone(outside, OUTSIDE, Material.NOTHING, relief.land),
        *_zones(grid, relief, pools, profiles, platforms, stages),
        *(_Zone(outline, TERRAIN, Material.LAND, relief.land) for outline in outlines),
    ]
    zones = [zone._replace(shape=clip_area(area_of(zone.shape), bounds)) for zone in zones]
    zones = [zone for zone in zones if not zone.shape.is_empty]
    shapes = [shapely.transform(zone.shape, grid.to_cells) for zone in zones]
    name = f"tessellation/{digest_of(*map(shapely.to_wkb, shapes))}"
    mesh = Tessellation(*stages.of(tessellate).columns(name, partial(tessellate, shapes)))
    # Last, so that NO_SHAPE indexes it.
    zones.append(_Zone(None, TERRAIN, Material.LAND, relief.land))
    heights = _corner_heights(grid, mesh, zones)
    surfaces = np.array([zone.surface for zone in zones], np.int8)[mesh.shapes]
    materials = np.array([zone.material for zone in zones])[mesh.shapes]
    corners = grid.from_cells(mesh.points)[mesh.triangles]
    is_free = np.array([not zone.is_settled for zone in zones])[mesh.shapes]
    for level in levels:
        chosen = np.flatnonzero(is_free & contains(level.shell, corners.mean(axis=1)))
        bed = level.bed(corners[chosen].reshape(-1, 2))
        if level.is_tunnel:
            roofs = bed.highest.reshape(-1, 3) + TUNNEL_HEIGHT
            drained = chosen[(roofs > heights[chosen]).any(axis=1) & (surfaces[chosen] == WATER)]
            surfaces[drained], materials[drained] = TERRAIN, Material.LAND
            heights[chosen] = np.fmax(heights[chosen], roofs)
        else:
            is_dry = surfaces[chosen] != WATER
            undersides = bed.lowest.reshape(-1, 3) - DECK_CLEARANCE
            heights[chosen[is_dry]] = np.fmin(heights[chosen], undersides)[is_dry]
    for aqueduct in aqueducts:
        is_under = is_free & (surfaces != WATER) & contains(aqueduct.outline(), corners.mean(axis=1))
        heights[is_under] = np.minimum(heights[is_under], aqueduct.level - TROUGH_DEPTH)
    bores = shapely.union_all([level.floor for level in levels if level.is_tunnel])
    roadways = [(zone.shape, zone.material) for zone in zones if zone.is_roadway]
    return Surface(
        grid, mesh, heights, surfaces, materials, layers, relief, bores, roadways, aqueducts, footways
    )


def _zones(
    grid: TileGrid,
    relief: Relief,
    pools: Sequence[WaterSurface],
    profiles: Sequence[Profile],
    platforms: Sequence[Platform],
    stages: Stages,
) -> list[_Zone]:
    """Where they overlap, the first wins."""
    ways, near = [profile.road for profile in profiles], paving.paved_extent(grid)
    areas = paving.kept_roadways(grid, ways, relief.joints, stages)
    tracks = paving.ways_on(near, [way for way in ways if way.is_railway])
    piers, pavings = (
        shapely.union_all([p.shape for p in platforms if p.is_pier == x]) for x in (True, False)
    )
    roadways = [
        _Zone(areas.paved_runways, RUNWAY, Material.ASPHALT, relief.land, True),
        _Zone(areas.paved_roads, ROAD, Material.ASPHALT, relief.land, True),
        _Zone(areas.unpaved_runways, RUNWAY, Material.GRAVEL, relief.land, True),
        _Zone(areas.unpaved_roads, ROAD, Material.GRAVEL, relief.land, True),
        _Zone(areas.corners, ROAD, Material.ASPHALT, relief.land),
        _Zone(
            paving.track_beds(tracks, relief.joints, near, paved=True), ROAD, Material.ASPHALT, relief.land
        ),
        _Zone(
            paving.track_beds(tracks, relief.joints, near, paved=False),
            TERRAIN,
            Material.BALLAST,
            relief.land,
        ),
        _Zone(areas.sidewalks, ROAD, Material.CONCRETE, lambda points: relief.land(points) + _KERB_HEIGHT),
    ]
    return [
        *(zone._replace(is_roadway=True) for zone in roadways),
        _Zone(piers, TERRAIN, Material.CONCRETE, relief.land),
        *(_Zone(p.shape, WATER, Material.WATER, partial(relief.water, p)) for p in pools if not p.is_minor),
        _Zone(pavings, ROAD, Material.ASPHALT, relief.land),
        *(_Zone(p.shape, WATER, Material.WATER, partial(relief.water, p)) for p in pools if p.is_minor),
    ]


def _corner_heights(grid: TileGrid, mesh: Tessellation, zones: Sequence[_Zone]) -> Floats:
    heights = np.zeros(mesh.triangles.shape)
    rules = list(dict.fromkeys(zone.heights for zone in zones))
    rule_of_triangle = np.array([rules.index(zone.heights) for zone in zones])[mesh.shapes]
    for rule in np.unique(rule_of_triangle):
        chosen = rule_of_triangle == rule
        used, corner = np.unique(mesh.triangles[chosen], return_inverse=True)
        heights[chosen] = rules[rule](grid.from_cells(mesh.points[used]))[corner]
    return heights


def _levels(layers: Sequence[RoadLayer], relief: Relief) -> list[_Level]:
    """From the bottom up."""
    levels = []
    for level in sorted({layer.profile.road.level for layer in layers}):
        own = [layer for layer in layers if layer.profile.road.level == level]
        floor = shell = shapely.union_all([layer.outline for layer in own])
        if is_tunnel := level[0] < 0:
            walls = [
                relief.joints.outline(x.profile.road, WALKWAY + TUNNEL_WALL, reaches_ground=False)
                for x in own
            ]
            shell = shapely.union_all(walls)
        levels.append(
            _Level(floor, shell, is_tunnel, Roadbed([layer.profile for layer in own], relief.joints))
        )
    return levels
