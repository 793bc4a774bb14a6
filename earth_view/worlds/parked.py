"""The parked cars of a place, as the map has them before any view has moved one."""

import math
from collections.abc import Iterable

import mercantile
import numpy as np

from earth_view.models import Circle
from earth_view.tiles.feed import keys_around
from earth_view.tiles.place_data import PlaceData
from earth_view.worlds.statuses import LightCar
from sim.parking import parked_cars
from sim.traffic.mix import CarMix
from terrain.arrays import Floats, Records
from terrain.errors import InvalidInputError, NotFoundError
from terrain.geodesy.frame import Frame, Position
from terrain.geodesy.mercator import TileGrid, to_map
from terrain.layout import PHYSICS_ZOOM
from terrain.sampling.resident_tiles import tile_key

_ZOOMS = range(PHYSICS_ZOOM - 1, 19)


def parked_in_tile(place_data: PlaceData, mix: CarMix, tile: mercantile.Tile) -> list[LightCar]:
    if tile.z not in _ZOOMS:
        raise NotFoundError(f"z: parked tiles run from zoom {_ZOOMS[0]} to {_ZOOMS[-1]}, not {tile.z}")
    if not (0 <= tile.x < 2**tile.z and 0 <= tile.y < 2**tile.z):
        raise InvalidInputError(f"x and y: should be from 0 to {2**tile.z - 1} at zoom {tile.z}")
    if tile.z > PHYSICS_ZOOM:
        bays = place_data.bays(_keys([mercantile.parent(tile, zoom=PHYSICS_ZOOM)]))
        # Only within its parent is a bay placed by its rounded degrees, so that it is in just one tile.
        low, high = np.reshape(TileGrid(mercantile.parent(tile, zoom=PHYSICS_ZOOM)).padded(-1e-3), (2, 2))
        return _cars(bays[TileGrid(tile).holds(_points(bays).clip(low, high))], mix)
    return _cars(place_data.bays(_keys(mercantile.children(tile, zoom=PHYSICS_ZOOM))), mix)


def parked_near(place_data: PlaceData, mix: CarMix, circle: Circle) -> list[LightCar]:
    """The nearest first."""
    position = Position(circle.latitude, circle.longitude)
    bays = place_data.bays(keys_around(position, 1.01 * circle.radius))
    distances = np.hypot(
        *Frame(**position._asdict()).to_locals(bays["latitude"].copy(), bays["longitude"].copy())
    )
    order = np.argsort(distances, kind="stable")
    return _cars(bays[order[distances[order] <= circle.radius]], mix)


def _keys(tiles: Iterable[mercantile.Tile]) -> list[int]:
    return [tile_key(tile.x, tile.y) for tile in tiles]


def _points(bays: Records) -> Floats:
    return to_map(latitude=bays["latitude"], longitude=bays["longitude"])


def _cars(bays: Records, mix: CarMix) -> list[LightCar]:
    return [
        LightCar(
            id=name,
            type=look.design.id,
            color=look.color,
            altitude=bay["height"],
            heading=bay["heading"] % math.tau,
            **{field: bay[field] for field in ("latitude", "longitude", "pitch", "roll")},
        )
        for name, look, bay in parked_cars(bays, mix)
    ]
