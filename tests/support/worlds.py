"""A `WorldCore` on ground made of formulas, with no files and no workers."""

import mercantile
import numpy as np
import pyproj

from earth_view.catalogue import core_catalogue
from sim.conditions import Conditions
from sim.core import Terrain, WorldCore
from terrain.geodesy.frame import Frame, Position
from terrain.layout import CELLS, OUTSIDE, PHYSICS_ZOOM, TERRAIN
from terrain.sampling.resident_tiles import GroundTile, ResidentTiles, tile_of_key
from terrain.sampling.sampler import Ground
from tests.support.places import box

SEDAN, P51D, SPEEDBOAT = (core_catalogue().types[name].spec for name in ("sedan", "p51d", "speedboat"))
NORTH, EAST, SOUTH, WEST = np.arange(4) * np.pi / 2
_WORLD_CELLS = CELLS * 2**PHYSICS_ZOOM
_WORLD_METRES = 2 * np.pi * 6378137.0


class Field:
    """`height` and `surface` are constants, or functions of metres (east, north).

    The origin is a corner of a tile, so a change of surface at east = 0 or north = 0 falls exactly there.
    """

    def __init__(
        self, height=0.0, surface=TERRAIN, *, bounds=(-6e4, -6e4, 6e4, 6e4), latitude=47.0, **conditions
    ):
        longitude, latitude = mercantile.ul(mercantile.tile(8.0, latitude, PHYSICS_ZOOM))
        self._height, self._surface, self._bounds = height, surface, bounds
        local = pyproj.CRS(proj="aeqd", lat_0=latitude, lon_0=longitude, ellps="WGS84")
        self._local = pyproj.Proj(local)
        self._to_map = pyproj.Transformer.from_crs(local, 3857, always_xy=True)
        x, y = self._to_map.transform(*np.transpose(box(*bounds)))
        outline = (np.column_stack([x, np.negative(y)]) / _WORLD_METRES + 0.5) * _WORLD_CELLS
        middle = self._local(*np.reshape(bounds, (2, 2)).mean(axis=0), inverse=True)
        self.terrain = Terrain(
            ResidentTiles(), np.hstack([outline[:-1], outline[1:]]), Position(*middle[::-1])
        )
        wind = conditions.pop("wind", (0, 0))
        conditions = Conditions(water={"waves": (), **conditions}, wind=wind)
        self.world = WorldCore(Frame(latitude=latitude, longitude=longitude), self.terrain, conditions)

    @property
    def ground(self):
        return Ground(self.terrain.resident.arrays, self.world.frame.cell_fit, self.terrain.edges)

    def load(self, key):
        x, y = tile_of_key(key)
        corners, centres = np.arange(CELLS + 1), np.arange(CELLS) + 0.5
        tile = GroundTile.uniform(heights=_evaluate(self._height, *self._metres(x, y, corners)))
        east, north = self._metres(x, y, centres)
        low_east, low_north, high_east, high_north = self._bounds
        inside = (low_east < east) & (east < high_east) & (low_north < north) & (north < high_north)
        tile.cell_surfaces[:] = np.where(inside, _evaluate(self._surface, east, north), OUTSIDE)
        self.terrain.resident.add(key, tile)

    def load_around(self, east, north):
        """The tiles within 20 m, and no others."""
        for x, y in box(east - 20, north - 20, east + 20, north + 20):
            tile = mercantile.tile(*self._local(x, y, inverse=True), PHYSICS_ZOOM)
            self.load(tile.y * 2**PHYSICS_ZOOM + tile.x)

    def spawn(self, spec, east=0.0, north=0.0, *, heading=EAST, altitude=None, airspeed=None):
        self.load_around(east, north)
        y = _evaluate(self._height, east, north) if altitude is None else altitude
        self.vehicle = self.world.spawn(spec, (east, y, -north), heading, airspeed)
        return self.vehicle.state

    def control(self, **changes):
        self.vehicle.control(**changes)

    def run(self, seconds, **controls):
        self.control(**controls)
        last = self.world.steps + round(seconds * 120)
        while self.world.steps < last:
            for key in self.world.advance(last - self.world.steps, pause=True):
                self.load(key)

    def track(self, seconds, every=0.1, **controls):
        """The vehicle's states over a run."""
        self.control(**controls)
        states = []
        for _ in range(round(seconds / every)):
            self.run(every)
            states.append(self.vehicle.state.tobytes())
        return np.frombuffer(bytearray().join(states), self.vehicle.state.dtype).view(np.recarray)

    def _metres(self, x, y, cells):
        u, v = np.meshgrid(x * CELLS + cells, y * CELLS + cells)
        on_map = (u / _WORLD_CELLS - 0.5) * _WORLD_METRES, (0.5 - v / _WORLD_CELLS) * _WORLD_METRES
        return self._to_map.transform(*on_map, direction="INVERSE")


def _evaluate(value, east, north):
    return value(east, north) if callable(value) else value
