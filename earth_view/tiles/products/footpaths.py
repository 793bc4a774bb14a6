"""The network for pedestrians of a traffic tile."""

import mercantile

from earth_view.tiles.content import content_of
from earth_view.tiles.sources import Sources
from terrain.arrays import Records
from terrain.footpaths.lines import stations_of
from terrain.footpaths.network import foot_network
from terrain.footpaths.probing import Prober
from terrain.footpaths.stretches import walkable_stretches
from terrain.sampling.resident_tiles import GroundTile
from terrain.sampling.traffic_tile import TrafficTile
from terrain.sources.osm.features import FeatureKind

# The roads within this many metres of a tile can shape its sidewalks.
_MARGIN = 30.0


def footpath_fields(
    sources: Sources, tile: mercantile.Tile, ground: GroundTile, traffic: TrafficTile
) -> dict[str, Records]:
    """Return a `TrafficTile`'s `foot_nodes` and `foot_edges`, given the rest of it."""
    content = content_of(sources, tile)
    grid, paths = content.grid, content.features(FeatureKind.PATH)
    roads = sources.profiles.roads(grid.padded(_MARGIN / grid.scale))
    stations, is_in_street = stations_of(grid, roads, paths, sources.rules.near(grid).crossings, content.town)
    if not len(stations):
        return {}
    prober = Prober(grid, ground)
    stretches = walkable_stretches(grid, stations, is_in_street, prober, traffic, content.town)
    if len(stretches.points) < 2:
        return {}
    nodes, edges = foot_network(grid, stretches, prober, ground.stop_lines)
    return {"foot_nodes": nodes, "foot_edges": edges}
