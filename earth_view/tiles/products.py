"""What can be made of a tile. Each product is a pure function of the sources and the tile's address."""

import io
import json
from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import Any

import mercantile
import numpy as np
import shapely
from PIL import Image

from earth_view.tiles.sources import Sources
from terrain.arrays import Floats, Geometry, lattice
from terrain.atlas import Atlas, GroundTile, tile_key
from terrain.layout import CELLS
from terrain.mercator import TileGrid, to_degrees
from terrain.osm.features import Feature, Kind
from terrain.roads.profiles import Profile
from terrain.sampler import surfaces_at
from terrain.shapes import area_of, clip_area, contains
from terrain.surface.build import Surface, build_surface
from terrain.surface.ground import ground_tile
from terrain.surface.relief import REACH
from water.bodies import Body

TERRAIN_TILE_SIZE = 256
_TERRARIUM_OFFSET = 32768


class TileContent:
    """A tile's features and surface, each worked out when first asked for."""

    def __init__(self, sources: Sources, tile: mercantile.Tile) -> None:
        self.sources = sources
        self.grid = TileGrid(tile)
        self.bounds = self.grid.padded(max(REACH / self.grid.scale, 5 * self.grid.cell))

    def features(self, kind: Kind, min_size: float = 0.0) -> list[Feature]:
        return self.sources.index.query(kind, self.grid.padded(self.grid.cell), min_size)

    @cached_property
    def bodies(self) -> list[Body]:
        if self.grid.is_finest:
            return self.sources.waters.within(self.bounds)
        tolerance = self.grid.cell / 8
        bodies = self.sources.waters.within(self.bounds, self.grid.cell / 2)
        return [body._replace(shape=body.shape.simplify(tolerance)) for body in bodies]

    @cached_property
    def profiles(self) -> list[Profile]:
        return self.sources.profiles.within(self.bounds) if self.grid.is_finest else []

    @cached_property
    def surface(self) -> Surface:
        pavings = self.features(Kind.PAVING) if self.grid.is_finest else []
        return build_surface(self.grid, self.sources.dem, self.bodies, self.profiles, pavings)

    @cached_property
    def ground(self) -> GroundTile:
        return ground_tile(self.surface)

    def drawn_heights(self, points: Floats, below: Floats | float = np.inf) -> Floats:
        """Heights on the surface's triangles. A point beyond the tile reads its edge."""
        atlas = Atlas()
        atlas.add(tile_key(0, 0), self.ground)
        cells = np.clip(self.grid.to_cells(points), 0.0, CELLS - 1e-9)
        surfaces, heights = np.empty(len(cells), np.int8), np.empty(len(cells))
        surfaces_at(atlas.arrays, cells, np.full(len(cells), below, float), True, surfaces, heights)
        return heights


# The page's mesh and the solvers' ground are usually asked for together.
content_of = lru_cache(8)(TileContent)


def ground(sources: Sources, tile: mercantile.Tile) -> bytes:
    return content_of(sources, tile).ground.to_bytes()


def terrain_png(sources: Sources, tile: mercantile.Tile) -> bytes:
    """Terrarium heights at the pixels' centres: the DEM with its water levelled, and zero beyond it."""
    grid = TileGrid(tile)
    steps = (np.arange(TERRAIN_TILE_SIZE) + 0.5) * (CELLS / TERRAIN_TILE_SIZE)
    points = grid.from_cells(lattice(steps, steps))
    spacing = grid.size / TERRAIN_TILE_SIZE
    heights = sources.dem.heights(points, spacing)
    for body in reversed(sources.waters.within(grid.bounds, spacing)):
        if (wet := contains(body.shape, points)).any():
            heights[wet] = body.levels(points[wet])
    heights[~contains(sources.dem.footprint, points)] = 0.0
    counts = np.rint((heights + _TERRARIUM_OFFSET) * 256).astype(np.int64)
    pixels = (counts[:, None] >> (16, 8, 0)).astype(np.uint8).reshape(TERRAIN_TILE_SIZE, TERRAIN_TILE_SIZE, 3)
    stream = io.BytesIO()
    Image.fromarray(pixels).save(stream, "PNG", compress_level=3)
    return stream.getvalue()


def lanes_geojson(sources: Sources, tile: mercantile.Tile) -> bytes:
    grid = TileGrid(tile)
    features = []
    for road in sources.profiles.roads(grid.padded(REACH / grid.scale)):
        for lane in road.section.lanes:
            if lane.for_cars:
                pieces = shapely.clip_by_rect(shapely.linestrings(road.lane_points(lane)), *grid.bounds)
                properties = {
                    "wayId": road.feature.id,
                    "direction": lane.direction,
                    "width": round(lane.width, 2),
                    "inferred": road.section.inferred,
                }
                features += [(piece, properties) for piece in shapely.get_parts(pieces)]
    return _feature_collection(features)


def water_geojson(sources: Sources, tile: mercantile.Tile) -> bytes:
    grid = TileGrid(tile)
    free = clip_area(sources.dem.footprint, grid.bounds)
    features = []
    for body in sources.waters.within(grid.padded(grid.cell), 0.0 if grid.is_finest else grid.cell / 8):
        for polygon in area_of(body.shape.intersection(free)).geoms:
            height = body.levels(shapely.get_coordinates(polygon.point_on_surface()))[0]
            properties = {"kind": body.kind, "height": round(float(height), 2), "name": body.name}
            features.append((shapely.orient_polygons(polygon), properties))
        free = free.difference(body.shape)
    return _feature_collection(features)


def _feature_collection(features: Iterable[tuple[Geometry, dict[str, Any]]]) -> bytes:
    def in_degrees(shape: Geometry) -> Any:
        return shapely.transform(shape, lambda points: to_degrees(points).round(8)).__geo_interface__

    members = [
        {"type": "Feature", "geometry": in_degrees(shape), "properties": values} for shape, values in features
    ]
    return json.dumps({"type": "FeatureCollection", "features": members}, separators=(",", ":")).encode()
