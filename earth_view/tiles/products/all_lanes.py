"""The lanes and turns that an autopilot follows through a tile."""

import mercantile

from earth_view.tiles.map_queries import MapQueries
from earth_view.tiles.sources import Sources
from terrain.geodesy.mercator import TileGrid
from terrain.roads.traffic.all_lanes import lane_tile


def all_lanes(sources: Sources, tile: mercantile.Tile) -> bytes:
    grid, footprint = TileGrid(tile), sources.dem.footprint
    return lane_tile(grid, sources.lanes.links, sources.profiles.within, footprint).to_bytes()


def from_queries(queries: MapQueries, tile: mercantile.Tile) -> bytes:
    return lane_tile(TileGrid(tile), queries.links, queries.within, queries.footprint).to_bytes()
