"""Parked cars. Each is only a bay of its tile until something comes near, and is then a full vehicle."""

import hashlib
import re
from collections.abc import Container, Iterator
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from sim.core import WorldCore
from sim.kinds.bodies import Body, Pool
from sim.physics.body import WAKING_DISTANCE, WAKING_TIME
from sim.physics.broadphase import BOX, Broadphase, clear_boxes, insert_box
from sim.traffic.mix import Appearance, CarMix
from terrain.arrays import Bools, Floats, Record, Records
from terrain.geodesy.frame import Frame
from terrain.kernels.jit import kernel

# The share of the bays that hold a car.
_OCCUPANCY = 0.62
# An untouched car goes back to being a bay this many metres from all that could touch it.
_SLEEPING_DISTANCE = 50.0
# No parked car reaches farther from the middle of its bay, in metres.
_CAR_RADIUS = 2.8
# An aircraft under this many metres wakes cars as a car does.
_LOW = 15.0
_ID = re.compile(r"parked-([0-9a-f]{13})")


class ParkedCar(NamedTuple):
    id: str
    look: Appearance
    bay: Record


def parked_cars(bays: Records, mix: CarMix) -> Iterator[ParkedCar]:
    """All follows from a bay's id, and so from its position on the Earth."""
    for bay in bays:
        name = f"parked-{bay['id']:013x}"
        digest = hashlib.blake2b(name.encode(), digest_size=6).digest()
        presence, *chances = (np.frombuffer(digest, "<u2") / 2**16).tolist()
        if presence < _OCCUPANCY:
            yield ParkedCar(name, mix.draw(*chances), bay)


def bay_of(car_id: str) -> int | None:
    return int(found[1], 16) if (found := _ID.fullmatch(car_id)) else None


class _Lot(NamedTuple):
    """The parked cars of one tile, in one frame."""

    frame: Frame
    cars: list[ParkedCar]
    points: Floats
    boxes: Records


class Parking:
    def __init__(self, world: WorldCore, mix: CarMix) -> None:
        self.is_on = True
        self.absent: set[str] = set()
        """The cars that are not just bays: they are vehicles of the world, or have been removed from it."""
        self.world = world
        self._mix = mix
        self._lots: dict[int, _Lot] = {}
        self._all: tuple[list[ParkedCar], cKDTree] = [], cKDTree(np.zeros((0, 2)))
        self._boxes: tuple[list[ParkedCar], Broadphase, Floats, dict[str, int]] | None = None

    def update(self, wanted: Container[Body | None]) -> None:
        """Wake the cars that something may reach before the next update, and drop those that nothing can.

        Those that are `wanted` by someone stay awake.
        """
        if not (self._nearby()[0] or self.absent):
            return
        near, moving, parked = list[Floats](), list[Floats](), list[Body]()
        for pool in (pool for pool in self.world.pools.values() if pool.kind.medium != "water"):
            states, discs = pool.states, _discs(pool.states)
            is_near = _is_low(pool) if pool.kind.medium == "air" else ~states["parked"]
            near.append(discs[is_near])
            moving.append(discs[is_near & ~states["resting"] & ~states["waiting"]])
            parked += [pool.bodies[row] for row in np.flatnonzero(states["parked"])]
        points = np.reshape([(car.state.x, car.state.z) for car in parked], (-1, 2))
        for car, distance in zip(parked, cKDTree(np.vstack(near)[:, :2]).query(points)[0], strict=True):
            if distance > _SLEEPING_DISTANCE and car not in wanted:
                self.world.remove(car)
                self.absent.remove(car.id)
        self.wake(np.vstack(moving))

    def wake_around(self, x: float, z: float, radius: float = WAKING_DISTANCE) -> None:
        self.wake(np.array([(x, z, radius)]))

    def discs_around(self, x: float, z: float, radius: float) -> Floats:
        """(x, z, radius) about each car near a point that is still only a bay."""
        cars, tree = self._nearby()
        found = [
            i for i in tree.query_ball_point((x, z), radius + _CAR_RADIUS) if cars[i].id not in self.absent
        ]
        return np.column_stack([tree.data[found], np.full(len(found), _CAR_RADIUS)])

    def boxes(self) -> Broadphase:
        """A box about each car of the resident tiles that is still only a bay."""
        cars = self._nearby()[0]
        if self._boxes is None or self._boxes[0] is not cars:
            records = np.concatenate([np.zeros(0, BOX), *(lot.boxes for lot in self._lots.values())])
            boxes = Broadphase.with_room_for(len(cars), _CAR_RADIUS)._replace(records=records)
            insert_parked(boxes)
            self._boxes = cars, boxes, records["top"].copy(), {car.id: i for i, car in enumerate(cars)}
        _, boxes, tops, rows = self._boxes
        boxes.records["top"] = tops
        boxes.records["top"][[rows[name] for name in self.absent if name in rows]] = -np.inf
        return boxes

    def wake(self, discs: Floats) -> None:
        """Those within any of some rows of (x, z, radius)."""
        (cars, tree), world = self._nearby(), self.world
        for index in sorted(set().union(*tree.query_ball_point(discs[:, :2], discs[:, 2]))):
            name, (design, spec, color), bay = cars[index]
            if name not in self.absent:
                x, z = tree.data[index].tolist()
                heading = bay["heading"] - world.frame.north_offset(x, z)
                car = world.spawn(
                    spec, (x, bay["height"], z), heading, body_id=name, design=design, color=color
                )
                car.state.parked = True
                car.control(brake=True)
                self.absent.add(name)

    def _nearby(self) -> tuple[list[ParkedCar], cKDTree]:
        """The cars of the resident tiles, in an order that does not depend on when those came."""
        frame, old = self.world.frame, self._lots
        self._lots = {
            key: old[key] if key in old and old[key].frame is frame else self._lot(roadside.bays, frame)
            for key, roadside in sorted(self.world.resident.roadsides.items())
            if len(roadside.bays)
        }
        if old.keys() != self._lots.keys() or any(lot.frame is not frame for lot in old.values()):
            points = np.concatenate([np.zeros((0, 2)), *(lot.points for lot in self._lots.values())])
            self._all = [car for lot in self._lots.values() for car in lot.cars], cKDTree(points)
        return self._all

    def _lot(self, bays: Records, frame: Frame) -> _Lot:
        cars = list(parked_cars(bays, self._mix))
        latitudes, longitudes = (
            np.array([car.bay[name] for car in cars]) for name in ("latitude", "longitude")
        )
        boxes = np.zeros(len(cars), BOX)
        boxes["x"], boxes["z"] = x, z = frame.to_locals(latitudes, longitudes)
        rows = [
            (a.bay["heading"], a.bay["height"], a.look.spec.length, a.look.spec.width, a.look.spec.height)
            for a in cars
        ]
        headings, boxes["bottom"], lengths, widths, heights = np.reshape(rows, (-1, 5)).T
        headings = headings - (frame.north_offset(x[0], z[0]) if cars else 0.0)
        boxes["sin"], boxes["cos"], boxes["top"] = (
            np.sin(headings),
            np.cos(headings),
            boxes["bottom"] + heights,
        )
        boxes["half_length"], boxes["half_width"] = lengths / 2, widths / 2
        return _Lot(frame, cars, np.column_stack([x, z]), boxes)


@kernel
def insert_parked(boxes: Broadphase) -> None:
    clear_boxes(boxes, len(boxes.records))
    for index in range(len(boxes.records)):
        insert_box(boxes, index, index, 0.0, True)


def _is_low(pool: Pool) -> Bools:
    """Whether each aircraft could come down on a car before the next update."""
    aircraft = pool.states
    height = aircraft["y"] - aircraft[pool.kind.floor_field] + WAKING_TIME * np.minimum(aircraft["vy"], 0.0)
    return np.asarray((height < _LOW) & ~aircraft["resting"] & ~aircraft["waiting"])


def _discs(states: Records) -> Floats:
    reach = WAKING_DISTANCE + WAKING_TIME * np.hypot(states["vx"], states["vz"])
    return np.column_stack([states["x"], states["z"], reach])
