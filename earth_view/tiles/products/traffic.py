"""The paths that ambient traffic follows through a tile."""

import gzip

import mercantile
import numpy as np

from earth_view.tiles.products.footpaths import footpath_fields
from earth_view.tiles.products.ground import ground
from earth_view.tiles.products.railways import railway_fields
from earth_view.tiles.sources import Sources
from earth_view.tiles.stages import cached_product
from terrain.arrays import Floats, Records
from terrain.geodesy.mercator import TileGrid, to_map
from terrain.roads.traffic.build import traffic_tile
from terrain.roads.traffic.obstacles import is_blocked
from terrain.sampling.resident_tiles import GroundTile
from terrain.sources.osm.features import FeatureKind


def traffic(sources: Sources, tile: mercantile.Tile) -> bytes:
    grid = TileGrid(tile)
    paths = traffic_tile(
        grid, sources.lanes, sources.profiles, sources.dem.footprint, sources.stop_lines(grid)
    )
    has_tracks = bool(sources.profiles.tracks(grid.bounds))
    if len(paths.spots) or has_tracks or sources.index.query(FeatureKind.PATH, grid.bounds):
        under = GroundTile.from_bytes(gzip.decompress(cached_product(sources, ground, tile)))
        if len(paths.spots):
            paths.spots["blocked"] = is_blocked(paths.spots, grid, under.solids, _poses(under.bays))
        if has_tracks:
            paths = paths._replace(**railway_fields(sources, tile, under))
        paths = paths._replace(**footpath_fields(sources, tile, under, paths))
    return paths.to_bytes()


def _poses(bays: Records) -> Floats:
    points = to_map(latitude=bays["latitude"], longitude=bays["longitude"])
    return np.column_stack([points, bays["height"], bays["heading"]])
