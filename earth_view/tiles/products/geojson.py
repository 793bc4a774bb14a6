"""Lanes, the lane graph and water as GeoJSON."""

import json
from collections.abc import Iterable
from typing import Any

import mercantile
import shapely

from earth_view.tiles.sources import Sources
from terrain.arrays import Geometry
from terrain.geodesy.mercator import TileGrid, to_degrees
from terrain.layout import SURFACE_NAMES
from terrain.shapes import area_of, clip_area
from terrain.surface.relief import REACH
from water.bodies import WaterBody
from water.levels import flat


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
    return feature_collection(features)


def graph_geojson(sources: Sources, tile: mercantile.Tile) -> bytes:
    """Links are whole, so one that crosses an edge is the same in both tiles."""
    return feature_collection(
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
    aloft = [WaterBody("river", x.name, x.water, flat(x.level)) for x in waters.aqueducts.within(grid.bounds)]
    for body in aloft + waters.within(grid.padded(grid.cell), 0.0 if grid.is_finest else grid.cell / 8):
        for polygon in area_of(body.shape.intersection(free)).geoms:
            height = body.levels(shapely.get_coordinates(polygon.point_on_surface()))[0]
            properties = {"kind": body.kind, "height": round(float(height), 2), "name": body.name}
            features.append((shapely.orient_polygons(polygon), properties))
        free = free.difference(body.shape)
    return feature_collection(features)


def feature_collection(features: Iterable[tuple[Geometry, dict[str, Any]]]) -> bytes:
    """Return GeoJSON for pairs of a shape in map units and its properties."""

    def in_degrees(shape: Geometry) -> Any:
        return shapely.transform(shape, lambda points: to_degrees(points).round(8)).__geo_interface__

    members = [
        {"type": "Feature", "geometry": in_degrees(shape), "properties": values} for shape, values in features
    ]
    return json.dumps({"type": "FeatureCollection", "features": members}, separators=(",", ":")).encode()
