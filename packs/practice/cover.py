"""Land cover: what grows where by height and slope, and the fields and districts that people made."""

from collections.abc import Iterator

import numpy as np
import shapely
from shapely import Point, Polygon
from shapely.geometry.base import BaseGeometry

from . import grid, layout, sites
from .grid import Raster, noise, ramp
from .osm import Feature, Tags
from .relief import MEDIUM, Island

TREE_LINE, HEATH_LINE = 680.0, 980.0
# Soil does not stay on ground steeper than this.
ROCK_SLOPE = 1.05
STEEPEST_FIELD = 0.13
BEACH_WIDTH = 55.0
SMALLEST_PATCH, SMALLEST_FIELD = 4000.0, 2500.0
EDGE_TOLERANCE = 5.0
FIELD_AREA = (18_000.0, 60_000.0)
HEDGE_WIDTH = 5.0
GARDEN_DEPTH = 26.0
VIEWPOINT_CLEARING = 140.0
# Edges closer than this could cross once OSM rounds them to its centimetre or so.
SNAP = 0.1
SLIVER = 500.0
CROPS = (
    ({"landuse": "farmland"}, 0.6),
    ({"landuse": "meadow"}, 0.28),
    ({"landuse": "orchard"}, 0.04),
    ({"landuse": "forest", "leaf_type": "broadleaved"}, 0.08),
)


def cover_land(
    island: Island, roads: BaseGeometry, buildings: list[Feature], viewpoint: Point, rng: np.random.Generator
) -> Iterator[Feature]:
    """Areas that stay on dry land and out of each other's way."""
    dry = island.land - island.lake - island.river
    districts = list(_districts(buildings, viewpoint, dry))
    open_land = dry - shapely.union_all([district.shape for district in districts])
    for shape, tags in [*districts, *_countryside(island, open_land, roads, rng)]:
        yield from (Feature(part, tags) for part in grid.polygons(shapely.set_precision(shape, SNAP), SLIVER))


def _countryside(
    island: Island, open_land: BaseGeometry, roads: BaseGeometry, rng: np.random.Generator
) -> Iterator[Feature]:
    remaining = np.full((MEDIUM, MEDIUM), np.inf)
    for tags, score in _habitats(island, rng):
        areas = _clip(grid.outlines(np.minimum(score, remaining), SMALLEST_PATCH, EDGE_TOLERANCE), open_land)
        remaining = np.minimum(remaining, -score)
        if tags == {"landuse": "farmland"}:
            yield from _fields(shapely.union_all(areas) - roads.buffer(HEDGE_WIDTH, quad_segs=2), rng)
        else:
            yield from (Feature(area, tags) for area in areas)


def _clip(areas: list[Polygon], land: BaseGeometry) -> list[Polygon]:
    shapely.prepare(land)
    clipped = (area if land.contains(area) else area & land for area in areas)
    return [part for area in clipped for part in grid.polygons(area, SMALLEST_FIELD)]


def _districts(buildings: list[Feature], viewpoint: Point, dry: BaseGeometry) -> Iterator[Feature]:
    plots = shapely.buffer([building.shape.centroid for building in buildings], 2 * GARDEN_DEPTH, quad_segs=2)
    homes = (
        shapely.union_all([*plots, sites.COURTYARD.buffer(GARDEN_DEPTH)])
        .buffer(-GARDEN_DEPTH / 2)
        .simplify(6)
    )
    homes = shapely.union_all([Polygon(part.exterior) for part in grid.polygons(homes)])
    homes -= shapely.union_all([sites.PARK, sites.SEAFRONT, sites.HARBOUR, sites.CHURCHYARD])
    districts = (
        (homes, {"landuse": "residential"}),
        (sites.HARBOUR, {"landuse": "industrial", "industrial": "port"}),
        (sites.PARK, {"leisure": "park", "name": "Aven Gardens"}),
        (sites.SEAFRONT, {"landuse": "grass"}),
        (layout.AIRFIELD, {"landuse": "grass"}),
        (viewpoint.buffer(VIEWPOINT_CLEARING), {"natural": "grassland"}),
        (sites.CHURCHYARD, {"landuse": "cemetery"}),
    )
    for shape, tags in districts:
        yield from (Feature(part, tags) for part in grid.polygons(shape & dry))


def _habitats(island: Island, rng: np.random.Generator) -> list[tuple[Tags, Raster]]:
    """Each cover with a score that is positive where it would grow. The first to want a place has it."""
    height, shore, water, lowland = (
        grid.resize(raster, MEDIUM)
        for raster in (island.height, island.shore, island.inland_water, island.lowland)
    )
    slope = grid.blur(grid.resize(np.hypot(*np.gradient(island.height, grid.PIXEL)), MEDIUM), 28)
    ridge = (height - grid.blur(height, 130)) / 30
    patches, clearings, ragged = (noise(rng, size, 120, MEDIUM) for size in (1300, 800, 300))
    exposure = height + 70 * ridge + 60 * patches + 30 * ragged
    ashore = (shore + 60) / 100
    beach = np.minimum((BEACH_WIDTH * ramp(patches, -1.1, -0.2) - 12 - shore) / 40, (0.2 - slope) * 8)
    beach = np.minimum(
        beach, (grid.resize(grid.distance_to(layout.TOWN.simplify(20), 128), MEDIUM) - 30) / 60
    )
    rock = np.maximum((slope - ROCK_SLOPE) * 4 + (exposure - 900) / 700, (exposure - 1330) / 200)
    rock = np.maximum(rock, (slope - 0.3) * 4 - np.maximum(shore - 30, 0) / 25)
    arable = np.minimum.reduce([
        (STEEPEST_FIELD - grid.blur(slope, 60)) * 25, (lowland - 0.6) * 4, (shore - 130) / 80,
        (water - 60) / 60, 1.0 - clearings - 0.3 * ragged,
    ])  # fmt: skip
    runway = grid.resize(grid.distance_to(layout.airfield_box(-1500, -100, 1500, 100), 128), MEDIUM)
    wooded = np.minimum.reduce([
        (TREE_LINE - exposure) / 150, 0.9 + clearings + 0.3 * ragged - 0.9 * lowland,
        (shore - 90 + 35 * ragged) / 80, (runway - 100) / 80,
    ])  # fmt: skip
    habitats = [
        ({"natural": "beach", "surface": "sand"}, beach),
        ({"natural": "bare_rock"}, rock),
        ({"natural": "scree"}, (exposure - HEATH_LINE - 110 * ridge) / 200),
        ({"landuse": "farmland"}, arable),
        ({"natural": "wood", "leaf_type": "broadleaved"}, np.minimum(wooded, (170 - exposure) / 150)),
        ({"landuse": "forest", "leaf_type": "needleleaved"}, wooded),
        ({"natural": "heath"}, (exposure - TREE_LINE + 90) / 150),
        ({"natural": "scrub"}, (slope - 0.5) * 3 + 0.4 * ragged),
        ({"landuse": "meadow"}, ashore),
    ]
    return [(tags, np.minimum(score, ashore)) for tags, score in habitats]


def _fields(farmland: BaseGeometry, rng: np.random.Generator) -> Iterator[Feature]:
    shares = [share for _, share in CROPS]
    approaches = layout.airfield_box(-1600, -200, 1600, 200)
    for holding in grid.polygons(farmland):
        for field in _divide(holding, rng):
            for part in grid.polygons(field.buffer(-HEDGE_WIDTH / 2, join_style="mitre"), SMALLEST_FIELD):
                # No trees under the runway's approaches.
                crop = 0 if part.intersects(approaches) else rng.choice(len(CROPS), p=shares)
                yield Feature(part.simplify(1), CROPS[crop][0])


def _divide(land: Polygon, rng: np.random.Generator) -> Iterator[Polygon]:
    """Split land across its length again and again, as inheritance does."""
    if land.area < rng.uniform(*FIELD_AREA):
        yield land
        return
    corners = shapely.get_coordinates(land.minimum_rotated_rectangle) @ np.array([1, 1j])
    length = max(corners[1] - corners[0], corners[2] - corners[1], key=abs)
    middle = corners[:4].mean() + rng.uniform(-0.13, 0.13) * length
    half = middle + length * np.exp(1j * rng.normal(0, 0.06)) * np.array([-1j, 1 - 1j, 1 + 1j, 1j])
    knife = Polygon(np.column_stack([half.real, half.imag]))
    for part in grid.polygons(land & knife) + grid.polygons(land - knife):
        yield from _divide(part, rng)
