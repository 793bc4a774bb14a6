"""Parked cars and moored boats. Each is only a bay of its tile until something comes near."""

import hashlib
import math
import re
from collections.abc import Callable, Container, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from sim.core import WorldCore
from sim.kinds.boat.specs import BoatSpec
from sim.kinds.bodies import Body, Pool
from sim.kinds.car.specs import CarSpec
from sim.physics.body import WAKING_DISTANCE, WAKING_TIME
from sim.physics.broadphase import BOX, Broadphase, clear_boxes, insert_box
from sim.specs import Design
from sim.traffic.mix import CarMix, pick
from terrain.arrays import Bools, Floats, Record, Records
from terrain.geodesy.frame import Frame
from terrain.geodesy.mercator import RADIUS
from terrain.kernels.jit import kernel

# The share of the bays that hold a car.
_OCCUPANCY = 0.62
# An untouched car goes back to being a bay this many metres from all that could touch it.
_SLEEPING_DISTANCE = 50.0
# No parked car reaches farther from the middle of its bay, in metres.
_CAR_RADIUS = 2.8
# An aircraft under this many metres wakes cars as a car does.
_LOW = 15.0
# A berth takes one of the boats that are at least this share as long as the longest that fits it.
_SNUG = 0.7
# So many distances take less time than building a tree.
_FEW_PAIRS = 2000
_ID = re.compile(r"parked-([0-9a-f]{13})")


class BoatMix(NamedTuple):
    """What moored boats are drawn from. Each choice comes with its weight."""

    types: Sequence[tuple[tuple[Design, BoatSpec], float]]
    colors: Sequence[tuple[str, float]]


class ParkedVehicle(NamedTuple):
    id: str
    design: Design
    spec: CarSpec | BoatSpec
    color: str
    bay: Record
    """It has the vehicle's own pose."""


def parked_cars(bays: Records, mix: CarMix) -> Iterator[ParkedVehicle]:
    """All follows from a bay's id, and so from its position on the Earth."""
    for bay in bays:
        name, (presence, *chances) = _name_and_chances(bay)
        if presence < _OCCUPANCY:
            yield ParkedVehicle(name, *mix.draw(*chances), bay)


def moored_boats(moorings: Records, mix: BoatMix) -> Iterator[ParkedVehicle]:
    """Likewise. A berth that no type fits stays empty."""
    for berth in moorings.copy():
        name, (_, type_chance, color_chance) = _name_and_chances(berth)
        length, beam, heading = (float(berth[field]) for field in ("length", "beam", "heading"))
        if fitting := [x for x in mix.types if x[0][1].length <= length and x[0][1].beam <= beam]:
            least = _SNUG * max(spec.length for (_, spec), _ in fitting)
            design, spec = pick([x for x in fitting if x[0][1].length >= least], type_chance)
            astern = math.degrees((length - spec.length) / 2 / RADIUS)
            berth["longitude"] -= astern * math.sin(heading) / math.cos(math.radians(berth["latitude"]))
            berth["latitude"] -= astern * math.cos(heading)
            yield ParkedVehicle(name, design, spec, pick(mix.colors, color_chance), berth)


def _name_and_chances(bay: Record) -> tuple[str, list[float]]:
    name = f"parked-{bay['id']:013x}"
    digest = hashlib.blake2b(name.encode(), digest_size=6).digest()
    return name, (np.frombuffer(digest, "<u2") / 2**16).tolist()


def bay_of(car_id: str) -> int | None:
    return int(found[1], 16) if (found := _ID.fullmatch(car_id)) else None


def parked_boxes(vehicles: Sequence[ParkedVehicle], frame: Frame) -> Records:
    """Of the vehicles of one tile."""
    latitudes, longitudes = (np.array([x.bay[name] for x in vehicles]) for name in ("latitude", "longitude"))
    boxes = np.zeros(len(vehicles), BOX)
    boxes["x"], boxes["z"] = x, z = frame.to_locals(latitudes, longitudes)
    rows = [
        (a.bay["heading"], a.bay["height"], a.spec.length, a.spec.breadth, a.spec.height) for a in vehicles
    ]
    headings, boxes["bottom"], lengths, widths, heights = np.reshape(rows, (-1, 5)).T
    headings = headings - (frame.north_offset(x[0], z[0]) if vehicles else 0.0)
    boxes["sin"], boxes["cos"], boxes["top"] = np.sin(headings), np.cos(headings), boxes["bottom"] + heights
    boxes["half_length"], boxes["half_width"] = lengths / 2, widths / 2
    return boxes


class _Lot(NamedTuple):
    """The parked cars of one tile, or its moored boats, in one frame."""

    frame: Frame
    vehicles: list[ParkedVehicle]
    boxes: Records


class _Stock:
    """The cars or the boats of the resident tiles, in an order that does not depend on when those came."""

    def __init__(self, field: str, fill: Callable[[Records], Iterator[ParkedVehicle]]) -> None:
        """`fill` gives the vehicles for that field of a tile's `Roadside`."""
        self._field, self._fill = field, fill
        self._lots: dict[int, _Lot] = {}
        self.vehicles: list[ParkedVehicle] = []
        self.boxes: Records = np.zeros(0, BOX)
        self.tree = cKDTree(np.zeros((0, 2)))

    def of(self, world: WorldCore) -> "_Stock":
        """Itself, brought up to date."""
        frame, old = world.frame, self._lots
        self._lots = {
            key: old[key] if key in old and old[key].frame is frame else self._lot(bays, frame)
            for key, roadside in sorted(world.resident.roadsides.items())
            if len(bays := getattr(roadside, self._field))
        }
        if old.keys() != self._lots.keys() or any(lot.frame is not frame for lot in old.values()):
            self.vehicles = [vehicle for lot in self._lots.values() for vehicle in lot.vehicles]
            self.boxes = np.concatenate([np.zeros(0, BOX), *(lot.boxes for lot in self._lots.values())])
            self.tree = cKDTree(np.column_stack([self.boxes["x"], self.boxes["z"]]))
        return self

    def _lot(self, bays: Records, frame: Frame) -> _Lot:
        vehicles = list(self._fill(bays))
        return _Lot(frame, vehicles, parked_boxes(vehicles, frame))


class Parking:
    def __init__(self, world: WorldCore, mix: CarMix, boats: BoatMix) -> None:
        self.is_on = True
        self.absent: set[str] = set()
        """Those that are not just bays: they are vehicles of the world, or have been removed from it."""
        self.world = world
        self._cars = _Stock("bays", partial(parked_cars, mix=mix))
        self._boats = _Stock("moorings", partial(moored_boats, mix=boats))
        self._boxes: tuple[list[ParkedVehicle], Broadphase, Floats, dict[str, int]] | None = None

    def update(self, wanted: Container[Body | None]) -> None:
        """Wake those that something may reach before the next update, and drop those that nothing can.

        Cars wake for what is on land or low over it, and boats for walkers and other boats. Those that are
        `wanted` by someone stay awake.
        """
        pools = [pool for pool in self.world.pools.values() if pool.bodies]
        afloat = [pool for pool in pools if pool.kind.medium == "water"]
        if self._cars.of(self.world).vehicles or self.absent:
            self._wake_cars(self._drop_unreached([pool for pool in pools if pool not in afloat], wanted))
        if self._boats.of(self.world).vehicles or any(pool.states["parked"].any() for pool in afloat):
            walkers = [pool for pool in pools if not pool.kind.is_vehicle]
            self._wake_boats(self._drop_unreached(afloat + walkers, wanted))

    def wake_around(self, x: float, z: float, radius: float = WAKING_DISTANCE) -> None:
        """A wider radius wakes only cars, since it is for finding room on land."""
        self._wake_cars(np.array([(x, z, radius)]))
        self._wake_boats(np.array([(x, z, WAKING_DISTANCE)]))

    def discs_around(self, x: float, z: float, radius: float) -> Floats:
        """(x, z, radius) about each car near a point that is still only a bay."""
        cars = self._cars.of(self.world)
        near = cars.tree.query_ball_point((x, z), radius + _CAR_RADIUS)
        found = [i for i in near if cars.vehicles[i].id not in self.absent]
        return np.column_stack([cars.tree.data[found], np.full(len(found), _CAR_RADIUS)])

    def boxes(self) -> Broadphase:
        """A box about each car of the resident tiles that is still only a bay."""
        cars = self._cars.of(self.world).vehicles
        if self._boxes is None or self._boxes[0] is not cars:
            records = self._cars.boxes.copy()
            boxes = Broadphase.with_room_for(len(cars), _CAR_RADIUS)._replace(records=records)
            insert_parked(boxes)
            self._boxes = cars, boxes, records["top"].copy(), {car.id: i for i, car in enumerate(cars)}
        _, boxes, tops, rows = self._boxes
        boxes.records["top"] = tops
        boxes.records["top"][[rows[name] for name in self.absent if name in rows]] = -np.inf
        return boxes

    def wake(self, discs: Floats) -> None:
        """Those within any of some rows of (x, z, radius)."""
        self._wake_cars(discs)
        self._wake_boats(discs)

    def _drop_unreached(self, pools: list[Pool], wanted: Container[Body | None]) -> Floats:
        """Among the bodies of some pools. Returns a disc about each of them that moves."""
        none: Floats = np.zeros((0, 3))
        near, moving, parked = [none], [none], list[Body]()
        for pool in pools:
            states = pool.states
            is_near = _is_low(pool) if pool.kind.medium == "air" else ~states["parked"]
            if is_near.any():
                discs = _discs(pool)
                near.append(discs[is_near])
                moving.append(discs[is_near & ~(states["resting"] | states["waiting"])])
            parked += [pool.bodies[row] for row in states["parked"].nonzero()[0].tolist()]
        if parked := [body for body in parked if body not in wanted]:
            self._drop_far(parked, np.concatenate(near))
        return np.concatenate(moving)

    def _drop_far(self, parked: list[Body], discs: Floats) -> None:
        points = np.array([(body.state.x, body.state.z) for body in parked])
        if len(points) * len(discs) < _FEW_PAIRS:
            distances = cdist(points, discs[:, :2]).min(axis=1, initial=math.inf)
        else:
            distances = cKDTree(discs[:, :2]).query(points)[0]
        widest = discs[:, 2].max(initial=0.0)
        for body, distance in zip(parked, distances.tolist(), strict=True):
            # A long ship wakes a long boat from farther off than a car could.
            slack = body.spec.length + widest if body.kind.medium == "water" else 0.0
            if distance > _SLEEPING_DISTANCE + slack:
                self.world.remove(body)
                self.absent.remove(body.id)

    def _wake_cars(self, discs: Floats) -> None:
        if not len(discs):
            return
        cars = self._cars.of(self.world)
        for index in sorted(set().union(*cars.tree.query_ball_point(discs[:, :2], discs[:, 2]))):
            self._make_vehicle(cars, index)

    def _wake_boats(self, discs: Floats) -> None:
        """Boats are long, so it is their ends that count."""
        if not len(discs):
            return
        boats, reached = self._boats.of(self.world), set[int]()
        halves = boats.boxes["half_length"]
        near = boats.tree.query_ball_point(discs[:, :2], discs[:, 2] + halves.max(initial=0.0))
        for (x, z, radius), own in zip(discs.tolist(), near, strict=True):
            reached.update(i for i in own if math.dist(boats.tree.data[i], (x, z)) < radius + halves[i])
        for index in sorted(reached):
            self._make_vehicle(boats, index)

    def _make_vehicle(self, stock: _Stock, index: int) -> None:
        (name, design, spec, color, bay), world = stock.vehicles[index], self.world
        if name not in self.absent:
            x, z = stock.tree.data[index].tolist()
            heading = bay["heading"] - world.frame.north_offset(x, z)
            body = world.spawn(spec, (x, bay["height"], z), heading, body_id=name, design=design, color=color)
            body.state.parked = True
            body.control(**body.kind.unattended)
            self.absent.add(name)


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


def _discs(pool: Pool) -> Floats:
    states = pool.states
    reach = WAKING_DISTANCE + WAKING_TIME * np.hypot(states["vx"], states["vz"])
    if pool.kind.medium == "water":
        # A ferry's line is kept clear of berths, so it wakes only what it is about to touch.
        is_ferry = states["on_route"] if "on_route" in states.dtype.names else False
        reach += states["spec"]["length"] / 2 - WAKING_DISTANCE * is_ferry
    return np.column_stack([states["x"], states["z"], reach])
