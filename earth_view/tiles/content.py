"""A tile's features and surface, from which its products are made."""

from functools import cached_property, lru_cache

import mercantile
import numpy as np
import shapely

from earth_view.tiles.sources import Sources
from terrain.arrays import Bounds, Floats, lattice
from terrain.atlas import Atlas, GroundTile, tile_key
from terrain.layout import CELLS, PHYSICS_ZOOM
from terrain.mercator import TileGrid
from terrain.osm.features import Feature, Kind
from terrain.roads.profiles import Profile
from terrain.sampler import surfaces_at
from terrain.surface.build import Surface, build_surface
from terrain.surface.buildings import Building, Prism, raise_buildings
from terrain.surface.ground import ground_tile, with_solids
from terrain.surface.platforms import Platform
from terrain.surface.relief import REACH
from terrain.surface.supports import bridge_columns
from water.bodies import Body

# Buildings and piers stand up from this zoom on.
BUILDING_ZOOM = PHYSICS_ZOOM - 2
# Sizes in map units under which one is left out, as a share of a cell.
_SMALLEST_BUILDING = {PHYSICS_ZOOM: 0.0, PHYSICS_ZOOM - 1: 0.15, PHYSICS_ZOOM - 2: 0.17}


class TileContent:
    """Each part is worked out when first asked for."""

    def __init__(self, sources: Sources, tile: mercantile.Tile) -> None:
        self.sources = sources.at_zoom(tile.z)
        self.grid = TileGrid(tile)
        self._smallest = _SMALLEST_BUILDING.get(tile.z, 0.2) * self.grid.cell

    def features(self, kind: Kind, min_size: float = 0.0) -> list[Feature]:
        return self.sources.index.query(kind, self.grid.padded(self.grid.cell), min_size)

    @cached_property
    def footprints(self) -> list[Feature]:
        return self.features(Kind.BUILDING, self._smallest)

    @cached_property
    def bounds(self) -> Bounds:
        """Of all that shapes the tile, or the land under the whole of a building that stands on its edge."""
        shapes = [feature.shape for feature in self.footprints] if self.grid.is_finest else []
        west, south, east, north = shapely.total_bounds(
            [shapely.box(*self.grid.padded(self.grid.cell)), *shapes]
        )
        margin = max(REACH / self.grid.scale, 4 * self.grid.cell)
        return west - margin, south - margin, east + margin, north + margin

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
    def platforms(self) -> list[Platform]:
        if self.grid.tile.z < BUILDING_ZOOM:
            return []
        pavings = self.sources.platforms.pavings(self.bounds) if self.grid.is_finest else []
        return self.sources.platforms.piers(self.bounds, self._smallest) + pavings

    @cached_property
    def surface(self) -> Surface:
        return build_surface(self.grid, self.sources.dem, self.bodies, self.profiles, self.platforms)

    @cached_property
    def buildings(self) -> list[Building]:
        return raise_buildings(self.footprints, self.surface.relief, self.profiles)

    @cached_property
    def columns(self) -> list[Prism]:
        area = shapely.box(*self.grid.padded(self.grid.cell))
        return list(bridge_columns(self.surface.relief, self.profiles, area))

    @cached_property
    def ground(self) -> GroundTile:
        solids = [*self.columns, *(prism for building in self.buildings for prism in building.solids)]
        corners = self.grid.from_cells(lattice(*[np.arange(CELLS + 1.0)] * 2))
        bed = self.sources.bathymetry.bed_heights(corners, self.grid.cell).reshape(CELLS + 1, CELLS + 1)
        return with_solids(ground_tile(self.surface), self.grid, solids)._replace(bed=bed.astype(np.float32))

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
