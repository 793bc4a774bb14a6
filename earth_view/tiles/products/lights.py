"""The part of a mesh tile that shines at night."""

from collections.abc import Iterator, Sequence

import numpy as np
import shapely

from earth_view.tiles.content import BUILDING_ZOOM, TileContent
from terrain.arrays import with_heights
from terrain.roads.lighting import lamp_sites, lit_ways
from terrain.roads.road import Road
from terrain.scenery.lights import lamp_light_part, lantern_part, tunnel_light_parts
from terrain.scenery.parts import Part
from terrain.scenery.runway_lights import runway_light_parts
from terrain.sources.osm.features import Feature, FeatureKind, cover_of

# Coarser tiles lack most streets.
_LIGHT_ZOOM = BUILDING_ZOOM - 1
# The share of the land under buildings from which a coarse tile, which lacks the small ones, shows a town.
_BUILT_UP = 0.02


def light_parts(content: TileContent, roads: Sequence[Road], covers: Sequence[Feature]) -> Iterator[Part]:
    grid = content.grid
    yield from content.landmarks.assembly.lights
    if grid.is_finest:
        yield lamp_light_part(content.furniture.lamps, grid.scale)
        yield from tunnel_light_parts(grid, content.profiles)
    elif grid.tile.z >= _LIGHT_ZOOM and roads:
        yield _distant_lamps(content, roads, covers)
    if grid.tile.z >= _LIGHT_ZOOM and any(road.kind in ("runway", "taxiway") for road in roads):
        aprons = [x.shape for x in content.features(FeatureKind.PAVING)]
        yield from runway_light_parts(
            grid, roads, content.sources.profiles.roads, aprons, content.drawn_heights
        )


def _distant_lamps(content: TileContent, roads: Sequence[Road], covers: Sequence[Feature]) -> Part:
    """Over the middles of the ways, at the sites of the lamps that the finest tiles infer."""
    ways = lit_ways(roads)
    sites = lamp_sites(ways)
    points = sites.points()
    is_own = content.grid.holds(points)
    points = points[is_own]
    heights, needs_town = np.reshape([(x.height, x.needs_town) for x in ways], (-1, 2))[sites.ways[is_own]].T
    is_lit = needs_town == 0
    if content.grid.tile.z >= BUILDING_ZOOM and content.surrounding_footprints:
        is_lit |= content.town.density(points) > _BUILT_UP
    towns = np.array([x.shape for x in covers if cover_of(x.tags) in ("residential", "industrial")], object)
    is_lit[shapely.STRtree(shapely.points(points)).query(towns, "contains")[1]] = True
    grounds = with_heights(points, content.drawn_heights(points))
    is_lit &= ~np.isnan(grounds[:, 2])
    # Where no houses are drawn to hide them, a town's lamps would run together.
    is_lit[1::2] &= content.grid.tile.z >= BUILDING_ZOOM
    return lantern_part(grounds[is_lit], heights[is_lit])
