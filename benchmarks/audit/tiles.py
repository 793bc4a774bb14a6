"""What is measured within one tile."""

from collections.abc import Iterator
from typing import NamedTuple

import mercantile
import numpy as np
import shapely

from benchmarks.audit.drawn import drawn_points
from benchmarks.audit.phases import clashing_greens
from earth_view.tiles.content import TileContent, TileSampler, content_of
from earth_view.tiles.products.mesh import mesh_glb
from earth_view.tiles.sources import Sources
from terrain.arrays import Floats, distances_along, lattice
from terrain.geodesy.mercator import TileGrid
from terrain.layout import BRIDGE, CELLS, TERRAIN, TUNNEL, WATER
from terrain.roads.graph import Link
from terrain.shapes import contains
from terrain.sources.osm.features import FeatureKind

# Metres between the points of a lane. A grade is taken over a metre.
LANE_STEP = 0.25
_GRADE_STEPS = 4
_MINOR = {"service", "track", "living_street", "busway", "raceway"}
# 4.5 m, and the deck or the roof of a tunnel.
_UNDER_DECK, _UNDER_ROOF = 5.5, 5.3
_MESH_POINTS = 3000
_EDGE = (np.arange(4 * CELLS) + 0.37) / 4


class Fault(NamedTuple):
    check: str
    point: Floats
    size: float
    way: int = 0


class TileAudit(NamedTuple):
    tile: mercantile.Tile
    faults: list[Fault]
    mesh_miss: float
    edges: Floats
    """Along the west, east, north and south edges: the ground, the top layer and the bottom one."""
    lane_points: int
    major_points: int
    crossings: int
    lakes: dict[int, tuple[float, float]]
    road_heights: dict[tuple[int, int], Floats]


def audit_tile(sources: Sources, tile: mercantile.Tile, with_mesh: bool) -> TileAudit:
    content = content_of(sources, tile)
    sample = TileSampler(content.grid, content.ground)
    faults, mesh_miss = [], 0.0
    if with_mesh:
        drawn = drawn_points(mesh_glb(sources, tile), _MESH_POINTS, np.random.default_rng([tile.x, tile.y]))
        # Where a deck laps onto its road, two surfaces lie within the tolerance. The nearer is the one drawn.
        misses = np.fmin(
            *(np.abs(sample(drawn[:, :2], drawn[:, 2] + x)[1] - drawn[:, 2]) for x in (0.001, 0.02))
        )
        faults += [Fault("mesh", drawn[i, :2], misses[i]) for i in np.flatnonzero(~(misses <= 0.02))]
        mesh_miss = float(misses.max(initial=0.0))
    lane_points = major_points = 0
    profiles = {profile.road.key: profile for profile in content.profiles}
    for link in sources.lanes.links(content.grid.padded(content.grid.cell)):
        points, chainage = _lane_points(link)
        inside = sample.grid.holds(points) & contains(sources.dem.footprint, points)
        if inside.any():
            expected = np.where(
                inside,
                profiles[link.road.key].at(chainage, link.road.lane_offsets(link.lane, chainage)),
                np.nan,
            )
            faults += _lane_faults(sample, link, points, expected)
            lane_points += int(inside.sum())
            major_points += int(inside.sum()) * (link.road.kind not in _MINOR)
    crossings = list(_crossings(content, sample))
    faults += [crossing for crossing in crossings if crossing.size < _UNDER_ROOF]
    faults += [Fault("green", point, 1.0) for point in clashing_greens(sources, tile)]
    heights = {key: profile.heights for key, profile in profiles.items()}
    lakes = dict(_lake_ranges(content, sample))
    return TileAudit(
        tile, faults, mesh_miss, _edges(sample), lane_points, major_points, len(crossings), lakes, heights
    )


def edge_points(tile: mercantile.Tile) -> Floats:
    sides = [(0 * _EDGE, _EDGE), (0 * _EDGE + CELLS, _EDGE), (_EDGE, 0 * _EDGE), (_EDGE, 0 * _EDGE + CELLS)]
    return TileGrid(tile).from_cells(np.transpose(sides, (0, 2, 1)))


def _edges(sample: TileSampler) -> Floats:
    points = edge_points(sample.grid.tile).reshape(-1, 2)
    heights = [sample(points, layers=False)[1], sample(points)[1], sample(points, -np.inf)[1]]
    return np.reshape(heights, (3, 4, -1)).transpose(1, 0, 2)


def _lane_points(link: Link) -> tuple[Floats, Floats]:
    along = distances_along(link.points) * link.road.scale
    wanted = np.arange(LANE_STEP / 2, along[-1], LANE_STEP)
    x, y, chainage = (np.interp(wanted, along, values) for values in (*link.points.T, link.chainage))
    return np.column_stack([x, y]), chainage


def _lane_faults(sample: TileSampler, link: Link, points: Floats, expected: Floats) -> Iterator[Fault]:
    """`expected` is the profile's height, which picks the layer. It is NaN outside the tile."""
    surfaces, heights = sample(points, expected + 0.15)
    # Where roads blend, the surface can lie a little over the profile.
    is_over = ~(np.abs(heights - expected) < 1.0)
    surfaces[is_over], heights[is_over] = sample(points[is_over], expected[is_over] + 1.0)
    heights[np.isnan(expected)] = np.nan
    ground, ground_heights = sample(points, layers=False)
    is_land = (ground == TERRAIN) | (ground == WATER)
    road = np.where(np.isin(surfaces, (TERRAIN, WATER)), expected, heights)
    steps = np.abs(np.diff(heights, append=np.nan))
    grades = np.abs(np.append(heights[_GRADE_STEPS:], [np.nan] * _GRADE_STEPS)[: len(heights)] - heights)
    is_off = np.abs(heights - expected) > 1.0
    is_rough = ((steps > 0.1) | (grades > 0.3) | is_off) & (link.road.kind not in _MINOR)
    above, overhead = sample(points, heights + _UNDER_DECK)
    is_low = (overhead > heights + 0.5) & (
        overhead < heights + np.where(above == BRIDGE, _UNDER_DECK, _UNDER_ROOF)
    )
    checks = {
        "buried": (
            (ground_heights - road > 0.02) & is_land & (link.road.surface != TUNNEL),
            ground_heights - road,
        ),
        "rough": (is_rough, np.fmax(np.fmax(steps, grades), np.abs(heights - expected) * is_off)),
        "headroom": (is_low, _UNDER_DECK - (overhead - heights)),
    }
    for check, (is_fault, sizes) in checks.items():
        yield from (Fault(check, points[i], sizes[i], link.road.feature.id) for i in np.flatnonzero(is_fault))


def _crossings(content: TileContent, sample: TileSampler) -> Iterator[Fault]:
    """How far apart the map's bridges and tunnels are from the roads that they cross on another level."""
    for layer in content.surface.layers:
        own = layer.profile
        for other in content.profiles:
            is_counted = other.road.is_on_ground or other.road.level < own.road.level
            if is_counted and own.road.line.crosses(other.road.line):
                nodes = shapely.multipoints(
                    own.road.points[np.isin(own.road.feature.nodes, other.road.feature.nodes)]
                )
                points = shapely.get_coordinates(
                    own.road.line.intersection(other.road.line).difference(nodes)
                )
                for point in points[sample.grid.holds(points)]:
                    a, b = (
                        x.at(x.road.line.project(shapely.Point(point)) * x.road.scale) for x in (own, other)
                    )
                    spacing = (a - b) * (1 if own.road.level > other.road.level else -1)
                    yield Fault("crossing", point, float(spacing), own.road.feature.id)


def _lake_ranges(content: TileContent, sample: TileSampler) -> Iterator[tuple[int, tuple[float, float]]]:
    """The lowest and highest water within each lake's outline in the map."""
    grid = content.grid
    points = grid.from_cells(lattice(*[np.arange(0.3, CELLS, 0.5)] * 2))
    surfaces, heights = sample(points, layers=False)
    lakes = shapely.union_all([body.shape for body in content.bodies if body.kind == "lake"])
    is_lake = (surfaces == WATER) & ~content.sources.index.is_sea(points)
    for feature in content.features(FeatureKind.WATER):
        within = is_lake & contains(feature.shape.buffer(-0.05), points)
        if within.any() and contains(lakes, points[within]).all():
            yield feature.id, (heights[within].min(), heights[within].max())
