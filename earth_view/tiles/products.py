"""What can be made of a tile. Each product is a pure function of the sources and the tile's address."""

import gzip
import io
import json
from collections.abc import Iterable
from typing import Any

import mercantile
import numpy as np
import shapely
from affine import Affine
from PIL import Image
from rasterio.features import geometry_mask

from earth_view.tiles.content import content_of
from earth_view.tiles.roadside import roadside_of
from earth_view.tiles.sources import Sources
from terrain.arrays import Bools, Floats, Geometry, Records, lattice
from terrain.atlas import GroundTile
from terrain.layout import CELLS, SURFACE_NAMES
from terrain.mercator import TileGrid, to_degrees, to_map
from terrain.shapes import area_of, clip_area
from terrain.stages import compress
from terrain.surface.relief import REACH
from terrain.traffic.build import traffic_tile
from terrain.traffic.obstacles import is_blocked
from water.bodies import Body
from water.levels import flat

TERRAIN_TILE_SIZE = 256
_TERRARIUM_OFFSET = 32768


def name_of(product: str, tile: mercantile.Tile) -> str:
    """Among a place's stages, where it is kept gzipped."""
    return f"{product}/{tile.z}/{tile.x}/{tile.y}"


def ground(sources: Sources, tile: mercantile.Tile) -> bytes:
    content = content_of(sources, tile)
    return content.ground._replace(**roadside_of(content)._asdict()).to_bytes()


def traffic(sources: Sources, tile: mercantile.Tile) -> bytes:
    paths = traffic_tile(TileGrid(tile), sources.lanes, sources.profiles, sources.dem.footprint)
    if len(paths.spots):
        kept = sources.stages.once(name_of("ground", tile), lambda: compress(ground(sources, tile)))
        under = GroundTile.from_bytes(gzip.decompress(kept))
        paths.spots["blocked"] = is_blocked(paths.spots, TileGrid(tile), under.solids, _poses(under.bays))
    return paths.to_bytes()


def _poses(bays: Records) -> Floats:
    points = to_map(latitude=bays["latitude"], longitude=bays["longitude"])
    return np.column_stack([points, bays["height"], bays["heading"]])


def terrain_png(sources: Sources, tile: mercantile.Tile) -> bytes:
    """Terrarium heights at the pixels' centres: the DEM with its water levelled, and zero beyond it."""
    grid = TileGrid(tile)
    steps = (np.arange(TERRAIN_TILE_SIZE) + 0.5) * (CELLS / TERRAIN_TILE_SIZE)
    points = grid.from_cells(lattice(steps, steps))
    spacing = grid.size / TERRAIN_TILE_SIZE
    heights, is_open = np.zeros(len(points)), _covered(sources.dem.footprint, grid)
    for body in sources.at_zoom(tile.z).waters.within(grid.bounds, spacing):
        if (wet := is_open & _covered(body.shape, grid)).any():
            heights[wet], is_open[wet] = body.levels(points[wet]), False
    heights[is_open] = sources.dem.heights(points[is_open], spacing)
    counts = np.rint((heights + _TERRARIUM_OFFSET) * 256).astype(np.int64)
    pixels = (counts[:, None] >> (16, 8, 0)).astype(np.uint8).reshape(TERRAIN_TILE_SIZE, TERRAIN_TILE_SIZE, 3)
    stream = io.BytesIO()
    Image.fromarray(pixels).save(stream, "PNG", compress_level=3)
    return stream.getvalue()


def _covered(area: Geometry, grid: TileGrid) -> Bools:
    """Of a terrain tile's pixels, those whose centres lie in an area."""
    size, (west, _, _, north) = TERRAIN_TILE_SIZE, grid.bounds
    near = area_of(shapely.clip_by_rect(area, *grid.padded(grid.cell)))
    pixels = Affine(grid.size / size, 0, west, 0, -grid.size / size, north)
    if near.is_empty:
        return np.zeros(size * size, bool)
    return np.asarray(geometry_mask([near], (size, size), pixels, invert=True)).ravel()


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


def graph_geojson(sources: Sources, tile: mercantile.Tile) -> bytes:
    """Links are whole, so one that crosses an edge is the same in both tiles."""
    return _feature_collection(
        (
            shapely.linestrings(link.points),
            {
                "id": link.id,
                "next": link.successors,
                "banned": link.banned,
                "wayId": link.road.feature.id,
                "name": link.road.feature.tags.get("name"),
                "class": link.road.kind,
                "surface": SURFACE_NAMES[link.road.surface],
                "width": round(link.lane.width, 2),
                "turns": link.lane.turns,
                "speedLimit": round(link.limit.speed, 2),
                "speedLimitInferred": link.limit.inferred,
            },
        )
        for link in sources.lanes.links(TileGrid(tile).bounds)
    )


def water_geojson(sources: Sources, tile: mercantile.Tile) -> bytes:
    grid = TileGrid(tile)
    free = clip_area(sources.dem.footprint, grid.bounds)
    features, waters = [], sources.at_zoom(tile.z).waters
    aloft = [Body("river", x.name, x.water, flat(x.level)) for x in waters.aqueducts.within(grid.bounds)]
    for body in aloft + waters.within(grid.padded(grid.cell), 0.0 if grid.is_finest else grid.cell / 8):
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
