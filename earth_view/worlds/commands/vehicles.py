"""Putting vehicles in a world, finding them, and getting a player in and out."""

import math
from collections.abc import Sequence
from concurrent import futures
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from earth_view.models import Altitude, Circle, Color, GeoPose
from earth_view.runtime.cpu import charged
from earth_view.worlds.commands.command import Access, Command
from earth_view.worlds.placement import afloat
from earth_view.worlds.players import Player
from earth_view.worlds.reports import publish, vehicle_status
from earth_view.worlds.systems import greet
from earth_view.worlds.world import ELBOW_ROOM, EarthWorld
from sim.fleet.fleet import is_many
from sim.fleet.starts import level_at
from sim.kinds.bodies import Body
from sim.kinds.registry import kind_of
from sim.parking import bay_of
from sim.people.goals import assign
from sim.people.seating import ActorGoal, Person
from sim.physics.rotation import Vector
from sim.physics.sites import SiteQuery, find_site
from sim.statuses import Status
from sim.vehicle_types import VehicleType
from terrain.errors import EarthViewError, NotFoundError, RefusedError
from terrain.geodesy.frame import Position
from terrain.geodesy.mercator import to_degrees
from terrain.sampling.roadside import bay_point
from water.sampler import water_at

MOST_VEHICLES, MOST_AVOIDED = 10_000, 1000
# `spawn_near` searches within these many metres in turn, so that it seldom needs many tiles.
_SEARCHES = (30.0, 250.0)
# The room that it leaves all round, in metres, and the steepest grade that it takes.
_ROOM, _STEEPEST = 0.6, 0.2
# A real-time view answers `spawn` after this many seconds, even if the terrain has not come.
_PATIENCE = 0.5
_PLACERS = futures.ThreadPoolExecutor(4, "placing")


class _Spawning(GeoPose, Command):
    access: ClassVar[Access] = "anyone"
    type: str
    color: Color | None = None

    def run(self, world: EarthWorld, player: Player) -> str:
        design, commons = world.catalogue.find(self.type, "type"), world.commons
        world.place_data.check_inside(self)
        with world.changing():
            player.check_member()
            if sum(len(x.bodies) for x in commons.regions) + len(commons.placing) >= MOST_VEHICLES:
                raise RefusedError(f"a view holds at most {MOST_VEHICLES:,} vehicles: remove one first")
            commons.allowance.check_vehicles({player.id: 1})
            name = world.new_id(design.kind)
            job = world, player, name, design, commons.restores
            commons.give(name, player)
        if world.is_manual:
            self._place(*job)
        else:
            placing = commons.placing[name] = _PLACERS.submit(charged(self._place), *job)
            if futures.wait([placing], _PATIENCE).done:
                _await_placing(world, name)
        return name

    def _place(
        self, world: EarthWorld, player: Player, name: str, design: VehicleType, restores: int
    ) -> None:
        commons = world.commons
        try:
            with commons.using(world):
                self._put(world, player, name, design, restores)
        except EarthViewError:
            with commons.lock:
                # After a restore, the id may be another vehicle's.
                if commons.restores == restores:
                    commons.owners.pop(name, None)
            raise

    def _put(self, world: EarthWorld, player: Player, name: str, design: VehicleType, restores: int) -> None:
        start, reaches = self._search(world, design)
        for reach in reaches:
            with world.working_at(start.position, reach + 2 * design.spec.length + 15.0):
                player.check_member()
                if world.commons.restores != restores:
                    raise RefusedError("the view was restored before the vehicle could be placed")
                x, z, heading = world.to_local(start)
                site = self._site(world, design, (x, z, heading), reach)
                if not math.isnan(site[0]):
                    world.spawn(design.spec, site, heading, body_id=name, design=design, color=self.color)
                    world.parking.wake_around(site[0], site[2])
                    # The command may have ended long ago, and a paused world is saved only if this rises.
                    world.commons.commands += 1
                    break
        else:
            raise RefusedError(f"there is no clear room for a {design.label} within {_SEARCHES[-1]:g} m")
        publish(world.commons)

    def _search(self, world: EarthWorld, design: VehicleType) -> tuple[GeoPose, tuple[float, ...]]:
        """Where to look for a site, and within how many metres in turn."""
        return self, (0.0,)

    def _site(self, world: EarthWorld, design: VehicleType, pose: Vector, reach: float) -> Vector:
        raise NotImplementedError


class SpawnVehicle(_Spawning):
    altitude: Altitude | None = None
    """Picks the level: the highest surface at or under it."""

    def _site(self, world: EarthWorld, design: VehicleType, pose: Vector, reach: float) -> Vector:
        return pose[0], level_at(design.spec, world.ground, *pose[:2], self.altitude, design.label), pose[1]


class SpawnVehicleNear(_Spawning):
    avoid: Annotated[tuple[Circle, ...], Field(max_length=MOST_AVOIDED)] = ()

    def _search(self, world: EarthWorld, design: VehicleType) -> tuple[GeoPose, tuple[float, ...]]:
        if kind_of(design.spec).medium == "water":
            return afloat(world, design, self, None, self.avoid).start, (0.0,)
        return self, _SEARCHES

    def _site(self, world: EarthWorld, design: VehicleType, pose: Vector, reach: float) -> Vector:
        (x, z, heading), spec = pose, design.spec
        if not reach:
            return x, water_at(world.ground, x, z)[1], z
        size = spec.length + 2 * _ROOM, spec.breadth + 2 * _ROOM, 1.0
        discs = [(*world.frame.to_local(**disc.position._asdict()), disc.radius) for disc in self.avoid]
        avoided = np.vstack([world.parking.discs_around(x, z, reach + spec.length), *discs])
        return find_site(
            world.context(), SiteQuery(size, heading, _STEEPEST, open_sky=True), (x, z), reach, avoided
        )


class SetEngineFailed(Command):
    access: ClassVar[Access] = "anyone"
    vehicle_id: str
    engine: str
    failed: bool

    @property
    def subjects(self) -> Sequence[str | None]:
        return [self.vehicle_id]

    def run(self, world: EarthWorld, player: Player) -> Status:
        vehicle = find_vehicle(world, self.vehicle_id)
        with world.changing():
            world, engines = world.commons.region_of(vehicle), vehicle.kind.engines(vehicle)
            if self.engine not in engines:
                known = f"its engines are {', '.join(engines)}" if engines else "it is no aircraft"
                raise NotFoundError(f"{vehicle.id} has no engine {self.engine!r}: {known}")
            engines[self.engine]["failed"] = self.failed
            engines[self.engine]["thrust"] *= not self.failed
            return vehicle_status(world, vehicle, player.person)


class RemoveVehicle(Command):
    access: ClassVar[Access] = "anyone"
    vehicle_id: str

    @property
    def subjects(self) -> Sequence[str | None]:
        return [self.vehicle_id]

    def run(self, world: EarthWorld, player: Player) -> None:
        vehicle = find_vehicle(world, self.vehicle_id)
        with world.changing(), (world := world.commons.region_of(vehicle)).visiting(vehicle.position):
            if world.people.riders(vehicle):
                world.prepare_around(vehicle)
            world.people.remove_vehicle(vehicle)


class Board(Command):
    access: ClassVar[Access] = "anyone"
    vehicle: str | None = None
    seat: str | None = None
    force: bool = False

    def run(self, world: EarthWorld, player: Player) -> None:
        named = None if self.vehicle is None else find_vehicle(world, self.vehicle)
        with world.changing():
            player.check_member()
            person, people = player.person, world.people
            if person is None and not (named and self.force):
                raise RefusedError(
                    "the player is not on foot: set the mode to walk, or name a vehicle and force"
                )
            vehicle = named or (people.vehicle_in_reach(person) if person and not person.seat else None)
            if vehicle is None:
                raise RefusedError("no vehicle with a free seat stands in reach: walk up to one")
            home = world.commons.region_of(vehicle)
            if self.force and not people.may_drive(player.id, vehicle):
                raise RefusedError(f"force: the {vehicle.design.label} is another player's: walk up to it")
            if home is not world or (
                self.force and len(world.players) > 1 and not (person and person.body is vehicle)
            ):
                self._board_afar(home, player, vehicle)
                return
            world.load_around(vehicle.position)
            if person is None:
                people.add_seated(player.id, vehicle, self.seat)
            elif self.force or person.seat or people.is_in_reach(person, vehicle):
                people.board(person, vehicle, self.seat, force=self.force)
            else:
                assign(people, person, ActorGoal(vehicle, self.seat))
                return
            world.keep_anchor_near(player, vehicle.position)
            greet(world, player, is_new_here=self.force)

    def _board_afar(self, home: EarthWorld, player: Player, vehicle: Body) -> None:
        """The frame stays with the other players. Regrouping then gives this one a frame that fits."""
        if not self.force:
            raise RefusedError(f"the {vehicle.design.label} is too far away")
        person = player.person
        seat = home.people.choose_seat(
            person or Person(player.id, None, "driver", vehicle), vehicle, self.seat
        )
        if person:
            player.world.people.remove(person)
        player.move_to(home)
        home.people.add_seated(player.id, vehicle, seat.id)


class Alight(Command):
    access: ClassVar[Access] = "anyone"

    def run(self, world: EarthWorld, player: Player) -> None:
        with world.changing():
            if (person := player.person) is None:
                raise RefusedError("player is not in a vehicle")
            world.prepare_around(person.body)
            world.people.alight(person)


def find_vehicle(world: EarthWorld, vehicle_id: str) -> Body:
    """Waits for one that is being placed, and wakes a parked car, so call it without the lock."""
    _await_placing(world, vehicle_id)
    if (bay := bay_of(vehicle_id)) is not None and vehicle_id not in world.parking.absent:
        position = Position(*to_degrees(bay_point(bay))[::-1].tolist())
        with world.working_at(position, ELBOW_ROOM):
            world.parking.wake_around(*world.frame.to_local(**position._asdict()))
    body = world.commons.bodies.get(vehicle_id)
    if body is None or not body.kind.is_vehicle:
        raise NotFoundError(f"no vehicle has the id {vehicle_id!r}")
    return body


def find_vehicles(world: EarthWorld, ids: Any) -> list[Body]:
    """Given an id or several, or None for all but the parked cars that nothing has touched."""
    if ids is not None:
        return [find_vehicle(world, str(name)) for name in (ids if is_many(ids) else [ids])]
    futures.wait(list(world.commons.placing.values()))
    with world.lock:
        return [
            body for body in world.commons.bodies.values() if body.kind.is_vehicle and not body.state.parked
        ]


def require_present(world: EarthWorld, vehicle: Body) -> Body:
    if world.bodies.get(vehicle.id) is not vehicle:
        raise NotFoundError(f"no vehicle has the id {vehicle.id!r}")
    return vehicle


def _await_placing(world: EarthWorld, vehicle_id: str) -> None:
    if placing := world.commons.placing.get(vehicle_id):
        try:
            placing.result()
        finally:
            world.commons.placing.pop(vehicle_id, None)
