"""A tile's trees, landmarks and moored boats, for its mesh and its ground."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import shapely

from terrain.arrays import Floats, Geometry, Records
from terrain.landmarks.assembly import Assembly
from terrain.landmarks.build import FARTHEST_ZOOM, raise_landmarks
from terrain.landmarks.hulls import hull_part
from terrain.landmarks.mapped_trees import mapped_trees
from terrain.landmarks.siting import Siting
from terrain.landmarks.sizes import sort_of
from terrain.layout import PHYSICS_ZOOM, TUNNEL, WATER
from terrain.scenery.parts import Part
from terrain.scenery.quays import QUAY_REACH, quay_areas
from terrain.scenery.trees import CLEARANCE, scattered_trees, tree_part, trunk_radii
from terrain.sources.osm.features import LANDMARK_PROMINENCE, Feature, FeatureKind, is_in_the_open
from water.moorings import BERTH

if TYPE_CHECKING:
    from earth_view.tiles.content import TileContent

_TREE_ZOOM, _BOAT_ZOOM = PHYSICS_ZOOM - 1, PHYSICS_ZOOM - 2
# The metres that a scattered trunk keeps from a path or a parked car, and from each kind of line.
_PATH_CLEARANCE = 1.6
_CORRIDORS = {FeatureKind.RAIL: 5.0, FeatureKind.POWER_LINE: 10.0, FeatureKind.AERIALWAY: 7.0}
# And from a lighthouse, which a wood would hide.
_LIGHT_CLEARING = 45.0


class TileLandmarks:
    """Each part is worked out when first asked for."""

    def __init__(self, content: "TileContent") -> None:
        self._content, self._grid = content, content.grid

    @cached_property
    def assembly(self) -> Assembly:
        content = self._content
        if self._grid.tile.z < FARTHEST_ZOOM:
            return Assembly(self._grid.scale)
        roads = [road for road, *_ in content.profiles if road.is_on_ground and road.section.lanes]
        return raise_landmarks(
            content.sources.index, self._siting, self._nodes, content.mapped_buildings, roads
        )

    @cached_property
    def trees(self) -> Floats:
        """As `terrain.scenery.trees` describes them."""
        content, grid = self._content, self._grid
        if grid.tile.z < _TREE_ZOOM:
            return np.zeros((0, 4))
        covers = content.features(FeatureKind.COVER, grid.cell / 4)
        scattered = scattered_trees(grid, covers, lambda: list(self._tree_obstacles()), content.drawn_heights)
        return np.vstack([scattered, self._mapped_trees[grid.holds(self._mapped_trees[:, :2])]])

    @cached_property
    def mapped_trunks(self) -> list[Geometry]:
        trees = self._mapped_trees
        return list(
            shapely.buffer(
                shapely.points(trees[:, :2]), trunk_radii(trees[:, 3]) / self._grid.scale, quad_segs=1
            )
        )

    @cached_property
    def boats(self) -> tuple[Records, Floats]:
        """The berths that hold one, and the water's level at each."""
        content = self._content
        if not self._may_have_boats:
            return np.zeros(0, BERTH), np.zeros(0)
        berths = content.sources.moorings.within(self._grid.bounds)
        surfaces, levels = content.land_at(np.column_stack([berths["x"], berths["y"]]))
        is_afloat = berths["is_taken"] & (surfaces == WATER)
        return berths[is_afloat], levels[is_afloat]

    def quays(self) -> list[Geometry]:
        """The ground that is paved because boats are moored by it."""
        if not self._may_have_boats:
            return []
        berths = self._content.sources.moorings.within(self._grid.padded(QUAY_REACH / self._grid.scale))
        middles = np.column_stack([berths["x"], berths["y"]])
        return quay_areas(middles, berths["length"] * berths["beam"], self._grid.scale) if len(berths) else []

    def parts(self) -> dict[str, list[Part]]:
        """What it adds to each part of a mesh tile. On a finest tile, the page draws boats as vehicles."""
        assembly, hulls = self.assembly, []
        if not self._grid.is_finest and len(self.boats[0]):
            berths, levels = self.boats
            feet = np.column_stack([berths["x"], berths["y"], levels])
            hulls.append(hull_part(feet, berths["heading"], berths["length"], self._grid.scale))
        return {
            "structures": assembly.structures + hulls,
            "furniture": assembly.furniture,
            "wires": assembly.wires,
            "machinery": assembly.machinery,
            "trees": [tree_part(self.trees)],
        }

    @property
    def _may_have_boats(self) -> bool:
        return self._grid.tile.z >= _BOAT_ZOOM and not all(body.is_minor for body in self._content.bodies)

    @cached_property
    def _nodes(self) -> list[Feature]:
        is_near = self._grid.tile.z >= _TREE_ZOOM
        return self._content.features(FeatureKind.LANDMARK, 0.0 if is_near else LANDMARK_PROMINENCE)

    @cached_property
    def _siting(self) -> Siting:
        content = self._content
        footprints = [building.shape for building in content.footprints]
        paths = [path.shape for path in content.paths] if self._grid.is_finest else []
        # A bound method would refer to the content itself, and keep it from being freed.
        land_at, verges = lambda points: content.land_at(points), lambda: content.verges
        return Siting(self._grid, content.sources.dem, land_at, verges, footprints, paths)

    @cached_property
    def _mapped_trees(self) -> Floats:
        return mapped_trees(self._siting, self._nodes, self._content.features(FeatureKind.TREE_ROW))

    def _tree_obstacles(self) -> Iterator[tuple[Geometry, float]]:
        content, grid = self._content, self._grid
        if grid.is_finest:
            roads = [profile.road for profile in content.profiles]
            paths = [path.shape for path in content.features(FeatureKind.PATH)]
            yield from ((x, _PATH_CLEARANCE) for x in (*paths, *content.parking.stalls.cars(grid.scale)))
        else:
            roads = content.sources.profiles.roads(grid.padded(grid.cell), grid.cell / 2)
        yield from ((road.line, road.half_width + CLEARANCE) for road in roads if road.surface != TUNNEL)
        for things in (content.bodies, content.footprints, content.platforms, self.assembly.solids):
            yield from ((thing.shape, CLEARANCE) for thing in things)
        yield from ((spot, CLEARANCE) for spot in shapely.points(self._mapped_trees[:, :2]))
        towers = content.sources.index.query(
            FeatureKind.LANDMARK, grid.padded(_LIGHT_CLEARING / grid.scale), LANDMARK_PROMINENCE
        )
        lighthouses = (x for x in (*towers, *content.mapped_buildings) if sort_of(x.tags) == "lighthouse")
        yield from ((lighthouse.shape, _LIGHT_CLEARING) for lighthouse in lighthouses)
        for kind, metres in _CORRIDORS.items():
            yield from ((line.shape, metres) for line in content.features(kind) if is_in_the_open(line.tags))
