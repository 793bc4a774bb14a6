"""The drivers of one world, each in a slot of the arrays that the kernels work on."""

import math
from functools import cached_property

import numpy as np

from sim.autopilots.car.driving import drive_all, find_missing_ground
from sim.autopilots.car.right_of_way import ambient_blocker
from sim.autopilots.car.search import FROM_THE_CAR, Attempt, Scratch, find_manoeuvre
from sim.autopilots.car.state import LINE, LINE_POINT, TRIP, DriverTable, Surroundings, driver_at
from sim.autopilots.car.swerving import swerve
from sim.autopilots.car.tracing import begin_path, cut_path, retreat
from sim.core import WorldCore
from sim.kinds.bodies import Body
from sim.parking import insert_parked
from sim.physics.body import wrap_angle
from sim.physics.broadphase import BOX, Broadphase
from sim.traffic.guests import PATH, Guests, index_guests
from terrain.arrays import Bools, Ints, Record, Records
from terrain.geodesy.frame import Frame
from terrain.kernels.jit import compile_for, kernel
from terrain.sampling.resident_tiles import NO_TILE

BEGIN, CUT, RETREAT = range(3)
NO_BOXES = np.zeros(0, BOX)
# A node's box reaches at most this many metres beyond its car's.
_BOX_GAP = 0.8
# A driver takes a person to reach this many metres farther on each side.
_PERSONAL_SPACE = 0.3
# Looking for its place on its line, a driver counts each point from its last as this many metres more.
_POINT_COST = 0.05
# And a point that faces the other way, and each metre up or down, as so many.
_ABOUT_FACE_COST, _LEVEL_COST = 4.0, 3.0


class DriverRoster:
    """Drivers take their turns in the order in which they were added, however their slots change."""

    def __init__(self) -> None:
        self.bodies: list[Body | None] = []
        """By slot."""
        self.slots: dict[Body, int] = {}
        self.is_stale = False
        """The grid of claims no longer fits the paths."""
        self._frames: dict[Body, Frame] = {}
        self._room = Guests.with_room_for(0)
        self._trips, self._lines = np.zeros(0, TRIP), np.zeros(0, LINE_POINT)
        self._seen, self._shifts = np.zeros(0, BOX), np.zeros(LINE)
        self._revision = -1
        self._drivers: DriverTable | None = None

    @property
    def trips(self) -> Records:
        return self._trips[: len(self.bodies)]

    def trip(self, body: Body) -> Record:
        return self._trips[self.slots[body]]

    def guest(self, body: Body) -> Record:
        return self._room.cars[self.slots[body]]

    def path(self, body: Body) -> Records:
        return self._room.nodes[self.slots[body] * PATH :][:PATH]

    def line(self, body: Body) -> Records:
        """With room for more than its points."""
        return self._lines[self.slots[body] * LINE :][:LINE]

    def frame(self, body: Body) -> Frame:
        return self._frames[body]

    def spots(self, world: WorldCore) -> Ints:
        """By slot, the point of its line that each car is at."""
        guests = self.drivers(world).guests
        spots: Ints = guests.nodes["spot"][np.arange(len(self.bodies)) * PATH + guests.cars["tail"]]
        return spots

    def add(self, body: Body) -> None:
        if len(self.bodies) == len(self._trips):
            self._make_room()
        self.slots[body], self._frames[body] = len(self.bodies), body.frame
        self.bodies.append(body)
        radius = math.hypot(body.spec.length, body.spec.breadth) / 2 + _BOX_GAP
        self._room = self._room._replace(radius=max(self._room.radius, radius))
        self._revision, self.is_stale = -1, True

    def remove(self, body: Body) -> None:
        self.rest(body)
        self.bodies[self.slots.pop(body)] = None
        del self._frames[body]

    def rest(self, body: Body) -> None:
        """It claims nothing more, and is to the others a body like any."""
        self.trip(body).is_driving = self.guest(body).is_claiming = False
        self.is_stale = True

    def drivers(self, world: WorldCore) -> DriverTable:
        """As they are in a world now, whose traffic is told of them."""
        if self._drivers is None or self._revision != world.revision:
            count, pool = len(self.bodies), world.pools["car"]
            for body in [body for body, frame in self._frames.items() if frame is not body.pool.frame]:
                self.carry(body)
            self.trips["row"] = rows = [x.row if x and x.pool is pool else -1 for x in self.bodies]
            self.trips["is_alone"] = not world.stepper.collisions
            guests = self._room._replace(cars=self._room.cars[:count])
            guests.cars["is_claiming"] = self.trips["is_driving"] & (np.array(rows) >= 0)
            self._drivers = DriverTable(guests, self.trips, self._lines, pool.states)
            self._revision, self.is_stale = world.revision, True
        if world.traffic.roads.guests is not self._drivers.guests:
            world.traffic.roads = world.traffic.roads._replace(guests=self._drivers.guests)
        return self._drivers

    def publish(self, world: WorldCore) -> None:
        """Show the ambient cars the claims as they are."""
        guests = self.drivers(world).guests
        if self.is_stale:
            index_guests(guests)
            self.is_stale = False

    def missing_ground(self, world: WorldCore) -> list[int]:
        """The keys of some tiles that the drivers need to see."""
        if not find_missing_ground(self.drivers(world), world.ground):
            return []
        return sorted(set(self.trips["missing"].tolist()) - {NO_TILE})

    def drive(self, world: WorldCore, bays: Broadphase) -> tuple[Surroundings, list[Body]]:
        """One round. Returns what the drivers saw, and those that need a plan."""
        drivers, context = self.drivers(world), world.context()
        if len(self._seen) < len(context.boxes.records):
            self._seen = np.zeros(len(context.boxes.records), BOX)
        around = Surroundings(context.ground, context.boxes, bays)
        if not world.stepper.collisions:
            context.boxes.records["top"] = -math.inf
        if people := world.pools["walker"].bodies:
            for half in ("half_length", "half_width"):
                context.boxes.records[half][[x.state.box for x in people]] += _PERSONAL_SPACE
        bodies = sum(int(pool.states["box_count"].sum()) for pool in world.pools.values() if pool.bodies)
        bodies += int(world.convoys["box_count"].sum())
        has_needs = drive_all(drivers, world.traffic.roads, around, self._seen, bodies, world.time)
        return around, self.bodies_at(self.trips["need"] > 0) if has_needs else []

    def bodies_at(self, mask: Bools) -> list[Body]:
        return [body for slot in np.flatnonzero(mask).tolist() if (body := self.bodies[slot])]

    def swerve(self, world: WorldCore, around: Surroundings, body: Body, spot: int) -> int:
        self.is_stale = True
        return swerve(self.drivers(world), around, self.slots[body], int(spot), self._shifts)

    def search(
        self,
        world: WorldCore,
        around: Surroundings,
        body: Body,
        search: Attempt,
        clear_of: Records = NO_BOXES,
    ) -> bool:
        if len(clear_of):
            self.publish(world)
        arguments = self.drivers(world), world.traffic.roads, around, self.slots[body]
        # One that has been at rest is among the standing bodies itself.
        tops, own = around.standing.records["top"], body.state.box
        top, tops[own] = tops[own], -math.inf
        if not (is_found := find_manoeuvre(*arguments, search, clear_of, self._scratch)):
            tops[own] = top
        self.is_stale |= is_found
        return is_found

    def change_path(self, world: WorldCore, body: Body, change: int, number: int) -> None:
        """`BEGIN` it at the car and at a point of the line, or else `CUT` it or `RETREAT` to a node."""
        drivers, slot = self.drivers(world), self.slots[body]
        if not world.is_awake(body):
            # It has no row among the cars that are awake, and is not to claim anything yet.
            drivers, self._revision = drivers._replace(cars=body.pool.states), -1
            self._trips[slot].row = body.row
        _change_path(drivers, slot, change, int(number))
        self.is_stale = True

    def nearest_point(self, body: Body, near: int) -> tuple[int, float]:
        """Where a car is on its line, given where it last was, and how far from that."""
        line, car = self.line(body)[: self.trip(body).points], body.state
        distances = np.hypot(line["x"] - car.x, line["z"] - car.z)
        costs = distances + _LEVEL_COST * np.maximum(np.abs(line["y"] - car.y) - 1.0, 0.0)
        costs += _ABOUT_FACE_COST * (np.cos(line["heading"] - car.heading) < 0)
        best = int((costs + _POINT_COST * np.abs(np.arange(len(line)) - near)).argmin())
        return best, float(distances[best])

    def carry(self, body: Body) -> None:
        """Bring a driver's line and path into the frame that its car is in now."""
        old, new, trip = self._frames[body], body.frame, self.trip(body)
        if old is not new:
            path = self.path(body)[self.guest(body).tail : trip.traced + 1]
            for poses in (self.line(body)[: trip.points], path):
                norths = old.north_offsets(poses["x"], poses["z"])
                poses["x"], poses["z"] = new.to_locals(
                    *old.to_positions(poses["x"].copy(), poses["z"].copy())
                )
                poses["heading"] += norths - new.north_offsets(poses["x"], poses["z"])
            path["heading"] = [wrap_angle(x) for x in path["heading"].tolist()]
            path["sin"], path["cos"] = np.sin(path["heading"]), np.cos(path["heading"])
            self._frames[body], self.is_stale = new, True

    def warm_up(self, world: WorldCore) -> None:
        """Compile the kernels."""
        guests, boxes = Guests.with_room_for(0), Broadphase.with_room_for(0, 0.0)
        drivers = DriverTable(guests, self._trips, self._lines, world.pools["car"].states)
        roads, around = world.traffic.roads, Surroundings(world.ground, boxes, boxes)
        search = Attempt(FROM_THE_CAR, 0, 1.0, 0.0, 0.0, 0)
        compile_for(index_guests, guests)
        compile_for(insert_parked, boxes)
        compile_for(find_missing_ground, drivers, around.ground)
        compile_for(_change_path, drivers, 0, 0, 0)
        compile_for(drive_all, drivers, roads, around, self._seen, 0, 0.0)
        compile_for(ambient_blocker, roads, 0)
        compile_for(swerve, drivers, around, 0, 0, self._shifts)
        compile_for(find_manoeuvre, drivers, roads, around, 0, search, NO_BOXES, self._scratch)

    @cached_property
    def _scratch(self) -> Scratch:
        return Scratch.new()

    def _make_room(self) -> None:
        kept, old = list(self.slots.values()), self._room
        count = 2 * len(kept) + 1
        self._room = Guests.with_room_for(count, old.radius)
        trips, lines = np.zeros(count, TRIP), np.zeros(count * LINE, LINE_POINT)
        for new, was, each in (
            (trips, self._trips, 1),
            (lines, self._lines, LINE),
            (self._room.cars, old.cars, 1),
            (self._room.nodes, old.nodes, PATH),
        ):
            new.reshape(-1, each)[: len(kept)] = was.reshape(-1, each)[kept]
        self._trips, self._lines, self.bodies = trips, lines, list(self.slots)
        self.slots = {body: slot for slot, body in enumerate(self.slots)}


@kernel
def _change_path(drivers: DriverTable, slot: int, change: int, number: int) -> None:
    driver = driver_at(drivers, slot)
    if change == BEGIN:
        begin_path(driver)
        driver.path[0].spot = number
    elif change == CUT:
        cut_path(driver, number)
    else:
        retreat(driver, number)
