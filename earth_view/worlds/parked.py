"""The parked cars and moored boats of a place, as the map has them before any view has moved one."""

import math
from collections.abc import Iterable

import mercantile
import numpy as np

from earth_view.catalogue import Catalogue
from earth_view.models import Circle
from earth_view.tiles.feed import keys_around
from earth_view.tiles.place_data import PlaceData
from earth_view.worlds.statuses import LightCar
from sim.parking import ParkedVehicle, moored_boats, parked_cars
from terrain.arrays import Floats, Ints, Records
from terrain.errors import InvalidInputError, NotFoundError
from terrain.geodesy.frame import Frame
from terrain.geodesy.mercator import TileGrid, to_map
from terrain.layout import PHYSICS_ZOOM
from terrain.sampling.resident_tiles import tile_key

_ZOOMS = range(PHYSICS_ZOOM - 1, 19)


def parked_in_tile(place_data: PlaceData, catalogue: Catalogue, tile: mercantile.Tile) -> list[LightCar]:
    """The cars, and then the boats."""
    if tile.z not in _ZOOMS:
        raise NotFoundError(f"z: parked tiles run from zoom {_ZOOMS[0]} to {_ZOOMS[-1]}, not {tile.z}")
    if not (0 <= tile.x < 2**tile.z and 0 <= tile.y < 2**tile.z):
        raise InvalidInputError(f"x and y: should be from 0 to {2**tile.z - 1} at zoom {tile.z}")
    if tile.z > PHYSICS_ZOOM:
        parent = mercantile.parent(tile, zoom=PHYSICS_ZOOM)
        # Only within its parent is a bay placed by its rounded degrees, so that it is in just one tile.
        low, high = np.reshape(TileGrid(parent).padded(-1e-3), (2, 2))
        bays, moorings = (
            own[TileGrid(tile).holds(_points(own).clip(low, high))]
            for own in place_data.bays(_keys([parent]))
        )
    else:
        bays, moorings = place_data.bays(_keys(mercantile.children(tile, zoom=PHYSICS_ZOOM)))
    return _described([*parked_cars(bays, catalogue.mix), *moored_boats(moorings, catalogue.moored)])


def parked_near(place_data: PlaceData, catalogue: Catalogue, circle: Circle) -> list[LightCar]:
    """The nearest first."""
    bays = place_data.bays(keys_around(circle.position, 1.01 * circle.radius))[0]
    return _described(parked_cars(bays[_within(bays, circle)], catalogue.mix))


def moored_near(place_data: PlaceData, catalogue: Catalogue, circle: Circle) -> list[LightCar]:
    """The nearest first."""
    moorings = place_data.bays(keys_around(circle.position, 1.01 * circle.radius))[1]
    boats = list(moored_boats(moorings, catalogue.moored))
    return _described(boats[i] for i in _within(np.array([x.bay for x in boats], moorings.dtype), circle))


def _within(bays: Records, circle: Circle) -> Ints:
    frame = Frame(**circle.position._asdict())
    distances = np.hypot(*frame.to_locals(bays["latitude"].copy(), bays["longitude"].copy()))
    order = np.argsort(distances, kind="stable")
    return order[distances[order] <= circle.radius]


def _keys(tiles: Iterable[mercantile.Tile]) -> list[int]:
    return [tile_key(tile.x, tile.y) for tile in tiles]


def _points(bays: Records) -> Floats:
    return to_map(latitude=bays["latitude"], longitude=bays["longitude"])


def _described(vehicles: Iterable[ParkedVehicle]) -> list[LightCar]:
    return [
        LightCar(
            id=name,
            type=design.id,
            color=color,
            altitude=bay["height"],
            heading=bay["heading"] % math.tau,
            **{field: bay[field] for field in ("latitude", "longitude", "pitch", "roll")},
        )
        for name, design, _, color, bay in vehicles
    ]
