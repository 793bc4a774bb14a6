"""The ground and its waters: coast, mountains, lake, river, sea floor and levelled sites."""

from typing import NamedTuple

import numpy as np
import shapely
from shapely import LineString, Point, Polygon
from shapely.geometry.base import BaseGeometry

from . import grid, layout
from .erosion import erode
from .grid import Raster, mix, noise, ramp

SUMMIT_HEIGHT = 1660.0
# Raster sizes for fields that vary over kilometres and over tens of metres.
BROAD, MEDIUM = 128, 640
LOWLAND_SLOPE, HILL_SLOPE, MOUNTAIN_SLOPE = 0.11, 0.62, 0.95
# How far the sea has cut back the most exposed coasts.
CLIFF_RETREAT = 330.0
VALLEY_BEND = 38.0
SPUR_HEIGHT, SPUR_HALF_WIDTH = 75.0, 400.0
BANK_HEIGHT = 2.8
HARBOUR_DEPTH = 6.0
# Water is level a little beyond its outline, so that interpolation does not tilt its edge.
WATER_MARGIN = 0.75 * grid.PIXEL
APPROACH_SLOPE = 0.02


class Island(NamedTuple):
    """The ground. `shore` and `inland_water` are the distances to the sea and to lake or river."""

    height: Raster
    shore: Raster
    inland_water: Raster
    lowland: Raster
    land: BaseGeometry
    lake: Polygon
    river: Polygon


def raise_island(rng: np.random.Generator) -> Island:
    lowland = ramp(grid.distance_to(layout.LOWLAND | layout.EAST_LOWLAND, BROAD), 750, 0)
    shore, lake_shore = _sea_shore(rng), _lake_shore(rng)
    inland_water = np.minimum(lake_shore, _river_bank())
    retreat = CLIFF_RETREAT * ramp(noise(rng, 2200, 1000, BROAD), -0.4, 0.9) * (1 - lowland)
    outlets = np.maximum(-shore - grid.resize(retreat), -inland_water)
    hills = erode(_steepness(lowland, rng), outlets, rng)
    hills = _lift_massif(_bend_valleys(hills, outlets, rng), outlets)
    height = _land_height(hills, shore, inland_water)
    height = np.where(shore > 0, height, _sea_floor(shore, grid.resize(lowland), rng))
    height = _level_airfield(height, shore)
    height = _build_harbour(height)
    water_level = np.broadcast_to(_water_level(), height.shape)
    height = np.where((inland_water < WATER_MARGIN) & (height > 0), water_level, height)
    land = shapely.union_all([*grid.outlines(shore, 2500, 2.5), layout.QUAY, layout.BREAKWATER])
    land = shapely.union_all([Polygon(part.exterior) for part in grid.polygons(land)])
    lake = max(grid.outlines(-lake_shore, 2500, 2), key=lambda part: part.area)
    channel = LineString(layout.RIVER).buffer(layout.RIVER_WIDTH / 2).simplify(0.5)
    river = max(grid.polygons((channel & land) - lake), key=lambda part: part.area)
    return Island(height.astype(np.float32), shore, inland_water, lowland, land, lake, river)


def _near(shape: BaseGeometry, full: float, none: float, size: int = grid.SIZE) -> Raster:
    """1 within `full` metres of a shape, fading to 0 at `none`."""
    return ramp(grid.resize(grid.distance_to(shape.simplify(20), BROAD), size), none, full)


def _sea_shore(rng: np.random.Generator) -> Raster:
    """Signed distance to the sea: ragged, except where the town, airfield and roads need their room."""
    planned = grid.depth_inside(grid.rasterize(layout.COAST, MEDIUM))
    settled = shapely.union_all([layout.TOWN, layout.AIRFIELD, layout.TUNNEL, layout.COVE])
    wild = 1 - _near(settled, 0, 1500, MEDIUM)
    ragged = planned + 190 * wild * np.clip(noise(rng, 1000, 60, MEDIUM), -2.2, 2.2)
    ragged += 16 * (1 - _near(layout.TOWN, 100, 500, MEDIUM)) * noise(rng, 250, 60, MEDIUM)
    skerries = shapely.union_all([Point(x, y).buffer(radius) for x, y, radius in layout.SKERRIES])
    rocks = grid.depth_inside(grid.rasterize(skerries, MEDIUM)) + 38 * noise(rng, 200, 60, MEDIUM)
    rough = np.maximum(ragged, rocks)
    land = shapely.union_all(grid.outlines(rough, 6000, 4))
    return grid.resize(grid.depth_inside(grid.rasterize(land, MEDIUM))) - grid.PIXEL


def _lake_shore(rng: np.random.Generator) -> Raster:
    """Signed distance to the lake, positive on land."""
    water = grid.rasterize(layout.LAKE, MEDIUM) & ~grid.rasterize(layout.LAKE_ISLAND, MEDIUM)
    return grid.resize(24 * np.clip(noise(rng, 320, 80, MEDIUM), -2, 2) - grid.depth_inside(water))


def _river_bank() -> Raster:
    """Signed distance to the river, positive on land, exact close to it."""
    distance = grid.resize(grid.distance_to(LineString(layout.RIVER).simplify(15), 2 * BROAD))
    close = grid.corridor(layout.RIVER, 240)
    distance[close.pixels] = mix(close.distance, distance[close.pixels], ramp(close.distance, 150, 240))
    return distance - layout.RIVER_WIDTH / 2


def _water_level() -> Raster:
    """The level of lake and river by row: the river never turns north, so it falls all the way."""
    mouth, outlet = layout.town_point(layout.RIVER_ANGLE, 30)[1], layout.LAKE.bounds[1] - 120
    fall = np.clip((grid.axis() - mouth) / (outlet - mouth), 0, 1)
    return np.asarray(layout.LAKE_LEVEL * fall**1.4)[:, None]


def _steepness(lowland: Raster, rng: np.random.Generator) -> Raster:
    slope = mix(HILL_SLOPE, MOUNTAIN_SLOPE, _near(layout.RANGES, 300, 3000, BROAD))
    slope = mix(slope, LOWLAND_SLOPE, lowland)
    # Bands of harder rock break up slopes that would otherwise be planes.
    return np.asarray(grid.resize(slope, MEDIUM) * np.exp(0.2 * noise(rng, 700, 60, MEDIUM)))


def _bend_valleys(hills: Raster, outlets: Raster, rng: np.random.Generator) -> Raster:
    """Push the ground about, away from water, since valleys eroded on a raster run too straight."""
    reach = VALLEY_BEND * ramp(-outlets, 0, 700)
    east, north = np.meshgrid(grid.axis(), grid.axis())
    moved = np.stack([along + reach * noise(rng, 700, 300) for along in (east, north)], axis=-1)
    return grid.sample(hills, moved).reshape(hills.shape)


def _lift_massif(hills: Raster, outlets: Raster) -> Raster:
    """Bring the top to its height with a broad dome; scaling the hills would make every face a cliff."""
    hills = grid.blur(hills, 0.45 * grid.PIXEL)
    dome = grid.resize(grid.blur(grid.resize(hills, BROAD), 380) ** 2) * ramp(-outlets, 0, 1500)
    lift = np.min((SUMMIT_HEIGHT - hills) / np.maximum(dome, 1))
    return np.asarray(hills + lift * dome)


def _land_height(hills: Raster, shore: Raster, inland_water: Raster) -> Raster:
    from_sea, from_water = np.maximum(shore, 0), np.maximum(inland_water - WATER_MARGIN, 0)
    valley_floor = _water_level() * (from_sea + 1e-3) / (from_sea + from_water + 1e-3)
    from_spur = grid.resize(grid.distance_to(layout.SPUR, 2 * BROAD))
    hills = hills + SPUR_HEIGHT * ramp(from_spur, SPUR_HALF_WIDTH, 0) * ramp(from_sea, 0, 200)
    terraces = grid.resize(grid.blur(0.04 * grid.resize(np.minimum(from_sea, from_water), 2 * BROAD), 90))
    hills = mix(hills, terraces, _near(layout.TOWN, 50, 450))
    banks = ramp(from_sea, 0, 30) * ramp(from_water, 0, 8)
    return np.asarray(valley_floor + 0.2 * np.sign(from_water) + (hills + BANK_HEIGHT) * banks)


def _sea_floor(shore: Raster, lowland: Raster, rng: np.random.Generator) -> Raster:
    offshore = np.maximum(-shore, 0)
    gradient = mix(0.11, 0.05, lowland) * np.exp(0.2 * noise(rng, 1500, 300))
    return np.asarray(-0.3 - 140 * np.tanh(offshore * gradient / 140))


def _level_airfield(height: Raster, shore: Raster) -> Raster:
    """Level the field, and keep the ground beneath a funnel that rises from each end of the runway."""
    east = grid.axis()[None, :] - layout.RUNWAY_CENTRE[0]
    north = grid.axis()[:, None] - layout.RUNWAY_CENTRE[1]
    sine, cosine = np.sin(layout.RUNWAY_BEARING), np.cos(layout.RUNWAY_BEARING)
    beyond = np.maximum(abs(east * sine + north * cosine) - layout.RUNWAY_LENGTH / 2, 0)
    aside = np.maximum(abs(east * cosine - north * sine) - 100 - 0.1 * beyond, 0)
    ceiling = layout.AIRFIELD_HEIGHT + APPROACH_SLOPE * beyond + 0.1 * aside + (aside / 40) ** 2
    weight = _near(layout.AIRFIELD, 70, 380) * ramp(shore, 0, 120)
    return mix(np.minimum(height, ceiling), layout.AIRFIELD_HEIGHT, weight)


def _build_harbour(height: Raster) -> Raster:
    works = layout.QUAY | layout.BREAKWATER
    dredged = grid.blur(grid.rasterize(works.buffer(70)), 25)
    height = np.where(height < 0, np.minimum(height, -HARBOUR_DEPTH * dredged), height)
    rows, columns = np.nonzero(grid.rasterize(works.buffer(grid.PIXEL)))
    built = shapely.contains_xy(works.buffer(6), grid.axis()[columns], grid.axis()[rows])
    pixels = rows[built], columns[built]
    height[pixels] = np.maximum(height[pixels], layout.QUAY_HEIGHT)
    return height
