"""A tile's street lamps and the posts of its signals and signs, for its mesh and its ground."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from terrain.arrays import Bools, Floats
from terrain.roads.rules.lines import SpeedSign, StopLine
from terrain.scenery.lights import lamp_parts
from terrain.scenery.parts import Part
from terrain.scenery.signs import signpost_part
from terrain.scenery.towns import HAS_SIDEWALKS
from terrain.sources.osm.features import FeatureKind
from terrain.surface.buildings import Prism
from terrain.surface.lamps import MAPPED_REACH, LampGround, Lamps, raise_lamps
from terrain.surface.signposts import SIGNPOST_MARGIN, Signpost, signpost_solids, stand_signposts

if TYPE_CHECKING:
    from earth_view.tiles.content import TileContent


class TileFurniture:
    """Only a finest tile has any. Each part is worked out when first asked for."""

    def __init__(self, content: "TileContent") -> None:
        self._content, self._grid = content, content.grid

    @cached_property
    def lamps(self) -> Lamps:
        content, grid = self._content, self._grid
        if not grid.is_finest:
            return Lamps.joined([])
        near = content.sources.index.query(FeatureKind.LANDMARK, grid.padded(MAPPED_REACH / grid.scale))
        mapped = [x for x in near if x.tags.get("highway") == "street_lamp"]
        if not (mapped or content.profiles or content.paths):
            return Lamps.joined([])
        ground = LampGround(
            grid,
            content.profiles,
            content.verges,
            content.land_at,
            paths=content.paths,
            rails=content.features(FeatureKind.RAIL),
            stalls=content.stalls[0],
            pavings=[x.shape for x in content.platforms if not x.is_pier],
        )
        return raise_lamps(ground, mapped, content.sources.limits.runs_through_town, self._is_among_houses)

    @cached_property
    def signposts(self) -> list[Signpost]:
        content, grid, rules = self._content, self._grid, self._content.sources.rules
        if not content.profiles:
            return []
        limits = rules.speed_signs(grid.padded(2 * SIGNPOST_MARGIN / grid.scale))
        things: list[StopLine | SpeedSign] = [*rules.near(grid).lines, *limits]
        return stand_signposts(grid, things, content.profiles, lambda: content.verges, content.land_at)

    def solids(self) -> list[Prism]:
        return [*self.lamps.solids(self._grid.scale), *signpost_solids(self.signposts, self._grid.scale)]

    def parts(self) -> list[Part]:
        """What it adds to the part `furniture` of a mesh tile."""
        own = [x for x in self.signposts if self._grid.holds(x.foot[:2])]
        return [*lamp_parts(self.lamps, self._grid.scale), signpost_part(own, self._grid.scale)]

    def _is_among_houses(self, points: Floats) -> Bools:
        if not self._content.surrounding_footprints:
            return np.zeros(len(points), bool)
        return self._content.town.density(points) > HAS_SIDEWALKS
