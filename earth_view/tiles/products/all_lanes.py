"""The lanes and turns that an autopilot follows through a tile."""

import mercantile

from earth_view.tiles.map_queries import MapQueries
from earth_view.tiles.sources import Sources
from terrain.geodesy.mercator import TileGrid
from terrain.roads.traffic.all_lanes import lane_tile


def all_lanes(sources: Sources, tile: mercantile.Tile) -> bytes:
    grid, footprint = TileGrid(tile), sources.dem.footprint
    lines = sources.stop_lines(grid)
    return lane_tile(grid, sources.lanes.links, sources.profiles.within, footprint, lines).to_bytes()


def from_queries(queries: MapQueries, tile: mercantile.Tile) -> bytes:
    grid = TileGrid(tile)
    return lane_tile(
        grid, queries.links, queries.within, queries.footprint, queries.stop_lines(grid)
    ).to_bytes()
