"""A tile's features and surface, from which its products are made."""

import weakref
from functools import cached_property, lru_cache, partial
from typing import Any

import mercantile
import numpy as np
import shapely
from numpy.typing import NDArray

from earth_view.tiles.furniture import TileFurniture
from earth_view.tiles.landmarks import TileLandmarks
from earth_view.tiles.sources import Sources
from terrain.arrays import Bools, Bounds, Floats, Geometry, Ints, bounds_of, lattice
from terrain.caching.stages import UNCACHED
from terrain.geodesy.mercator import TileGrid
from terrain.landmarks.build import is_bare_lighthouse
from terrain.layout import CELLS, PHYSICS_ZOOM
from terrain.roads.footbridges import Footbridge, footbridges_near
from terrain.roads.gates import gates_in
from terrain.roads.profiles import Profile
from terrain.sampling.resident_tiles import GroundTile, ResidentTiles, tile_key
from terrain.sampling.sampler import surfaces_at
from terrain.scenery import towns
from terrain.scenery.trees import trunk_solids
from terrain.sources.osm.features import Feature, FeatureKind
from terrain.surface import warp
from terrain.surface.barriers import Barriers, raise_barriers
from terrain.surface.build import Surface, build_surface
from terrain.surface.building_parts import Volume, volumes_in
from terrain.surface.buildings import Building, Prism, raise_buildings
from terrain.surface.footways import Footway, steps_on_land
from terrain.surface.gates import raise_gates
from terrain.surface.ground import ground_tile, with_roofs, with_solids
from terrain.surface.helipads import rooftop_pads
from terrain.surface.parking.bays import Bays, planned_stalls, usable_bays
from terrain.surface.parking.stalls import Stalls
from terrain.surface.platforms import Platform
from terrain.surface.relief import REACH
from terrain.surface.supports import aqueduct_columns, bridge_columns, footbridge_posts
from terrain.surface.verges import Verges
from water.bodies import WaterBody
from water.currents import cell_currents

# Buildings and piers stand up from this zoom on.
BUILDING_ZOOM = PHYSICS_ZOOM - 2
# Sizes in map units under which one is left out, as a share of a cell.
_SMALLEST_BUILDING = {PHYSICS_ZOOM: 0.0, PHYSICS_ZOOM - 1: 0.15, PHYSICS_ZOOM - 2: 0.17}
# Half the width of a flight of steps, in metres.
_STEPS_REACH = 0.9


class TileSampler:
    """The surfaces and heights that solvers find on one ground tile. A point beyond it reads its edge."""

    def __init__(self, grid: TileGrid, ground: GroundTile) -> None:
        self.grid, self._resident = grid, ResidentTiles()
        self._resident.add(tile_key(0, 0), ground)

    def __call__(
        self, points: Floats, below: Floats | float = np.inf, *, layers: bool = True
    ) -> tuple[Ints, Floats]:
        cells = np.clip(self.grid.to_cells(points), 0.0, CELLS - 1e-9)
        ceilings = np.full(len(points), below, float)
        surfaces, heights = np.empty(len(cells), np.int8), np.empty(len(cells))
        surfaces_at(self._resident.arrays, cells, ceilings, layers, surfaces, heights)
        return surfaces, heights


class TileContent:
    """Each part is worked out when first asked for."""

    def __init__(self, sources: Sources, tile: mercantile.Tile) -> None:
        self.sources = sources.at_zoom(tile.z)
        self.grid = TileGrid(tile)
        self._near = self.grid.padded(self.grid.cell)
        self._smallest = _SMALLEST_BUILDING.get(tile.z, 0.2) * self.grid.cell

    def features(self, kind: FeatureKind, min_size: float = 0.0) -> list[Feature]:
        return self.sources.index.query(kind, self._near, min_size)

    @cached_property
    def mapped_buildings(self) -> list[Feature]:
        return self.features(FeatureKind.BUILDING, self._smallest)

    @cached_property
    def footprints(self) -> list[Feature]:
        return [building for building in self.mapped_buildings if not is_bare_lighthouse(building)]

    @cached_property
    def volumes(self) -> list[Volume]:
        is_shown = self.grid.tile.z >= BUILDING_ZOOM
        return volumes_in(self.sources.index, self._near, self.footprints, self._smallest) if is_shown else []

    @cached_property
    def surrounding_footprints(self) -> list[Geometry]:
        bounds = self.grid.padded(towns.REACH / self.grid.scale)
        return [x.shape for x in self.sources.index.query(FeatureKind.BUILDING, bounds, self._smallest)]

    @cached_property
    def town(self) -> towns.Town:
        return towns.Town(self.grid, self.surrounding_footprints)

    @cached_property
    def bounds(self) -> Bounds:
        """Of all that shapes the tile, or the land under the whole of a building that stands on its edge."""
        shapes = [x for v in self.volumes for x in (v.site, v.feature.shape)] if self.grid.is_finest else []
        shapes += [shapely.box(*bridge.bounds) for bridge in self.footbridges]
        cells = warp.RADIUS + 1 if self.grid.is_finest else 4
        corners = shapely.total_bounds([shapely.box(*self._near), *shapes]).reshape(2, 2)
        return bounds_of(corners, max(REACH / self.grid.scale, cells * self.grid.cell))

    @cached_property
    def footbridges(self) -> list[Footbridge]:
        return footbridges_near(self.sources.index, self._near) if self.grid.is_finest else []

    @cached_property
    def bodies(self) -> list[WaterBody]:
        if self.grid.is_finest:
            return self.sources.waters.within(self.bounds)
        tolerance = self.grid.cell / 8
        bodies = self.sources.waters.within(self.bounds, self.grid.cell / 2)
        return [body._replace(shape=body.shape.simplify(tolerance)) for body in bodies]

    @cached_property
    def profiles(self) -> list[Profile]:
        return self.sources.profiles.within(self.bounds) if self.grid.is_finest else []

    @cached_property
    def tracks(self) -> list[Profile]:
        """Of railways and tram lines. They have no lanes, and are none of the `profiles`."""
        return self.sources.profiles.tracks_within(self.bounds) if self.grid.is_finest else []

    @cached_property
    def ways(self) -> list[Profile]:
        """All that shapes the ground, and that buildings and columns make room for."""
        return self.profiles + self.tracks

    @cached_property
    def platforms(self) -> list[Platform]:
        if self.grid.tile.z < BUILDING_ZOOM:
            return []
        pavings = self.sources.platforms.pavings(self.bounds) if self.grid.is_finest else []
        return self.sources.platforms.piers(self.bounds, self._smallest) + pavings

    @cached_property
    def surface(self) -> Surface:
        aqueducts = (
            self.sources.waters.aqueducts.within(self.bounds) if self.grid.tile.z >= BUILDING_ZOOM else []
        )
        stages = self.sources.stages if self.profiles else UNCACHED
        return build_surface(
            self.grid,
            self.sources.dem,
            self.bodies,
            self.ways,
            self.platforms,
            aqueducts,
            stages,
            self.footbridges,
        )

    @cached_property
    def buildings(self) -> list[Building]:
        helipads = rooftop_pads(self.volumes, self.sources.index)
        return raise_buildings(self.volumes, helipads, self.grid, self.surface.relief, self.ways)

    @cached_property
    def verges(self) -> Verges:
        return Verges(self.surface, [feature.shape for feature in self.footprints])

    @cached_property
    def landmarks(self) -> TileLandmarks:
        # Without a circle of references, a tile's megabytes are freed as soon as it leaves the cache.
        return TileLandmarks(weakref.proxy(self))

    @cached_property
    def columns(self) -> list[Prism]:
        area, footways = shapely.box(*self._near), self.surface.footbridges
        relief, aqueducts = self.surface.relief, self.surface.aqueducts
        return [
            *(footbridge_posts(footways, relief, self.verges, self.grid) if footways else ()),
            *bridge_columns(relief, self.ways, area),
            *aqueduct_columns(relief, aqueducts, self.ways, [x.shape for x in self.bodies], area),
        ]

    @cached_property
    def barrier_lines(self) -> list[Feature]:
        return self.features(FeatureKind.BARRIER) if self.grid.is_finest else []

    @cached_property
    def paths(self) -> list[Feature]:
        return self.features(FeatureKind.PATH, self.grid.cell)

    @cached_property
    def footways(self) -> list[Footway]:
        """Footbridges and steps."""
        paths = self.features(FeatureKind.PATH) if self.grid.is_finest else []
        decks, relief = self.surface.footbridges, self.surface.relief
        return decks + steps_on_land(
            self.grid, paths, decks, relief, lambda x: self._sampler(x, layers=False)
        )

    @cached_property
    def barriers(self) -> Barriers:
        return raise_barriers(self.barrier_lines, self.surface, self.paths, self.land_at)

    @cached_property
    def gates(self) -> tuple[Barriers, list[Feature]]:
        """Their pieces, and the features that those belong to."""
        index, roads = self.sources.index, self.sources.profiles.roads
        gates = gates_in(index, roads, self._near) if self.grid.is_finest else []
        return raise_gates(gates, self.profiles), [gate.feature for gate in gates]

    @cached_property
    def furniture(self) -> TileFurniture:
        return TileFurniture(weakref.proxy(self))

    @cached_property
    def solids(self) -> list[Prism]:
        barriers = self.barriers.solids if self.barrier_lines else []
        return [
            *self.columns,
            *self.landmarks.assembly.solids,
            *(prism for building in self.buildings for prism in building.solids),
            *barriers,
            *self.gates[0].solids,
            *self.furniture.solids(),
        ]

    @cached_property
    def stalls(self) -> tuple[Stalls, Bools]:
        """As `planned_stalls` gives them. Where there are car parks, that is slow enough to be a stage."""

        def build() -> list[NDArray[Any]]:
            stalls, is_painted = planned_stalls(self.grid, self.sources.index, self.sources.profiles)
            return [*stalls, is_painted]

        stages = self.sources.stages if self.features(FeatureKind.PAVING) else UNCACHED
        name = "stalls/{}/{}/{}".format(*self.grid.tile)
        *stalls, is_painted = stages.of(TileContent).columns(name, build)
        return Stalls(*stalls), is_painted

    @cached_property
    def parking(self) -> Bays:
        stalls, is_painted = self.stalls
        is_own = self.grid.holds(stalls.middles)
        planned = stalls.only(is_own), is_painted[is_own]
        steps = [
            x.shape.buffer(_STEPS_REACH / self.grid.scale) for x in self.paths if x.tags["highway"] == "steps"
        ]
        hazards = [*steps, *self.landmarks.mapped_trunks, *(body.shape for body in self.bodies)]
        hazards += [x.road.outline() for x in self.tracks if x.road.is_on_ground]
        return usable_bays(planned, self.grid.scale, self.land_at, self.surface.relief, self.solids, hazards)

    @cached_property
    def bays(self) -> Floats:
        """Map x, map y, height and the nose's true heading, for each bay whose middle the tile holds."""
        return self.parking.poses if self.grid.tile.z == PHYSICS_ZOOM else np.zeros((0, 4))

    @cached_property
    def ground(self) -> GroundTile:
        corners = self.grid.from_cells(lattice(*[np.arange(CELLS + 1.0)] * 2))
        levels = partial(self.sources.waters.levels_near, reach=2 * self.grid.cell)
        bed = self.sources.bathymetry.bed_heights(corners, self.grid.cell, levels).reshape(CELLS + 1, -1)
        whole = self._bare_ground
        if self.surface.aqueducts or self.footways:
            whole = ground_tile(self.surface, with_aqueducts=True, footways=self.footways)
        trunks = trunk_solids(self.landmarks.trees, self.grid)
        ground = with_roofs(with_solids(whole, self.grid, self.solids, trunks), self.grid, self.buildings)
        return ground._replace(bed=bed.astype(np.float32), currents=cell_currents(self.grid, self.bodies))

    def drawn_heights(self, points: Floats, below: Floats | float = np.inf) -> Floats:
        """Heights on the surface's triangles. A point beyond the tile reads its edge."""
        return self._sampler(points, below)[1]

    def drawn_at(self, points: Floats, below: Floats) -> tuple[Ints, Floats]:
        """The same, with what each surface is."""
        return self._sampler(points, below)

    def land_at(self, points: Floats) -> tuple[Ints, Floats]:
        """Surfaces and heights, without bridges and tunnels. Beyond the tile, heights are the relief's."""
        surfaces, heights = self._sampler(points, layers=False)
        if (is_beyond := ~self.grid.holds(points)).any():
            heights[is_beyond] = self.surface.relief.land(points[is_beyond])
        return surfaces, heights

    @cached_property
    def _bare_ground(self) -> GroundTile:
        return ground_tile(self.surface, with_aqueducts=False)

    @cached_property
    def _sampler(self) -> TileSampler:
        return TileSampler(self.grid, self._bare_ground)


# The page's mesh and the solvers' ground are usually asked for together. A city's takes 6 MB.
content_of = lru_cache(2)(TileContent)
