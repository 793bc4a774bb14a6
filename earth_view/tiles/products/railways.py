"""The railways of a traffic tile."""

import mercantile
import numpy as np

from earth_view.tiles.content import TileSampler, content_of
from earth_view.tiles.sources import Sources
from terrain.arrays import Records
from terrain.sampling.resident_tiles import GroundTile
from terrain.sources.osm.features import FeatureKind
from terrain.surface.level_crossings import find_booms
from terrain.surface.running_lines import STOP_REACHES, rail_edges
from terrain.surface.track_runs import track_runs


def railway_fields(sources: Sources, tile: mercantile.Tile, ground: GroundTile) -> dict[str, Records]:
    """Return a `TrafficTile`'s `rails`, `booms` and `tunnels`."""
    content = content_of(sources, tile)
    grid, tracks = content.grid, [profile.road for profile in content.tracks]
    stations = sources.index.query(FeatureKind.STATION, grid.padded(max(STOP_REACHES.values()) / grid.scale))
    runs = track_runs(grid, content.tracks, TileSampler(grid, ground))
    booms = find_booms(content.profiles, tracks)
    rails, is_in_tunnel = rail_edges(runs, tracks, stations)
    booms = booms[grid.holds(booms["point"][:, :2])]
    return {"rails": rails, "booms": booms, "tunnels": np.flatnonzero(is_in_tunnel)}
