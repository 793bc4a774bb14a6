"""How a player gets from one body to another, and what becomes of the vehicle that is left."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from earth_view.models import GeoPose, Orbit
from earth_view.tiles.feed import keys_around
from earth_view.worlds.airfield import free_stand, is_based_there, park, raise_airfield
from earth_view.worlds.placement import (
    StartOptions,
    at_arms_length,
    clear_of_players,
    find_placement,
    is_crowded,
    surface_height,
)
from earth_view.worlds.players import Placement, Player
from earth_view.worlds.regions import heading_for, move_player
from earth_view.worlds.systems import greet
from earth_view.worlds.world import ELBOW_ROOM, EarthWorld
from sim.kinds.bodies import Body
from sim.people.cabins import SETTING_DOWN_REACH, standing_room_near, why_not_stopped
from sim.people.seating import Person
from sim.physics.body import to_frame
from sim.settling import layer_of
from sim.vehicle_types import VehicleType
from terrain.errors import RefusedError
from terrain.geodesy.frame import Frame
from terrain.layout import TUNNEL

# Of the vehicles that modes have made and the player has walked away from, this many stay.
_MOST_LEFT_BEHIND = 16
# In seconds.
_HEAD_START = 4
# A mode goes to the airfield that there is, if that is within this many metres.
_NEAR = 3000.0


class Moves(NamedTuple):
    """A move that searches the map takes the lock itself, so that the world runs on meanwhile."""

    world: EarthWorld
    """The region that the player goes to, which in a shared world may be another than `player.world`."""
    player: Player

    def check_can_leave(self) -> None:
        if (person := self.player.person) and person.seat:
            try:
                if not why_not_stopped(person.body):
                    self.player.world.prepare_around(person.body)
                self.player.world.people.find_exit(person)
            except RefusedError as refusal:
                raise RefusedError(f"{refusal}, or set force to true") from None

    def has_dry_site(self, person: Person) -> bool:
        if person.seat:
            self.player.world.prepare_around(person.body)
        return not person.seat or self.player.world.people.dry_site(person) is not None

    def mode_vehicle(self) -> Body | None:
        """The player's vehicle, if it is to go when the player does."""
        person = self.player.person
        is_alone = person and len(self.player.world.people.riders(person.body)) == 1
        return person.body if person and is_alone and person.body.id in self.player.mode_vehicles else None

    def empty_vehicles(self, names: list[str], start: GeoPose, reach: float) -> Iterator[Body]:
        frame = Frame(**start.position._asdict())
        for body in filter(None, map(self.world.bodies.get, names)):
            is_there = math.hypot(*frame.to_local(**body.position._asdict())) < reach
            is_free = not self.world.people.riders(body) and self.world.people.may_drive(self.player.id, body)
            if is_there and is_free and _can_stay(body):
                yield body

    def release(self) -> None:
        """Get out, wherever that is. The vehicle comes to a stop, unless it is an aircraft under way."""
        if (person := self.player.person) and person.seat:
            world, vehicle, own = self.player.world, person.body, self.mode_vehicle()
            world.prepare_around(vehicle)
            world.people.set_down(person)
            if not _can_stay(vehicle):
                self._put_away(vehicle, own)
            world.parking.wake_around(person.body.state.x, person.body.state.z)

    def recover(self) -> None:
        """The vehicle and its riders start afresh nearby, or where it took off. A walker goes to a road."""
        world, player = self
        start = world.place_data.nearest_inside(player.pose)
        with world.changing():
            body = player.require_steering().body
            design = world.catalogue.types.get(body.design.id)
            level = body.state.y if layer_of(body, None) == TUNNEL else None
        if design is None:
            self.walk_from(world.place_data.lane_start(start))
            return
        options = StartOptions(scale=None if body.scale == 1 else body.scale, level=level)
        placement = world.airfield.bases.get(body.id) or find_placement(world, design, start, options, body)
        self._build_for(placement, ELBOW_ROOM)
        self.start_again(body, placement)

    def start_again(self, body: Body, placement: Placement) -> None:
        """Unless the player has left that vehicle meanwhile."""
        player = self.player
        with heading_for(player, placement.start.position) as world, world.changing():
            if player.person and player.person.body is body:
                x, z, heading = Moves(world, player)._go_to(placement.start, body.spec.length)
                move_player(player, world)
                altitude = clear_of_players(world, player, body.spec, placement).altitude
                world.start_again(body, (x, altitude, z), heading, placement.airspeed)
                body.control(**body.kind.attended)
                greet(world, player)

    def orbit(self, start: GeoPose, camera: Orbit | None) -> None:
        world, player = self
        focus = Placement(start, surface_height(world.place_data, start))
        with world.changing():
            player.check_member()
            self._leave(keeps_vehicle=True)
            player.focus, player.orbit = focus, camera
            world.keep_anchor_near(player, start.position)
            greet(world, player)

    def go_ashore(self, start: GeoPose) -> None:
        """To the nearest road. Only where there is none does the player swim."""
        try:
            self.walk_from(self.world.place_data.lane_start(start), keeps_vehicle=True)
        except RefusedError:
            with self.world.changing():
                self.release()

    def get_into(self, vehicle: Body) -> None:
        with self.world.changing():
            self._go_to(GeoPose(**vehicle.position._asdict()), vehicle.spec.length)
            self._leave()
            self.world.people.add_seated(self.player.id, vehicle, None)
            greet(*self)

    def go_to_airfield(self, aircraft: VehicleType, start: GeoPose) -> None:
        """A new one is raised, unless there is one near."""
        world, plan = self.world, self.world.airfield.plan
        if not (plan and math.hypot(*plan.frame.to_local(**start.position._asdict())) < _NEAR):
            raise_airfield(*self, start.model_copy(update={"heading": self.player.pose.heading}), None)
        with world.changing():
            if is_based_there(aircraft):
                self.get_into(park(*self, aircraft, self.mode_vehicle()))
                return
            self.take_at(aircraft, free_stand(world, aircraft, self.mode_vehicle()))

    def take(self, design: VehicleType, search: Callable[[], Placement]) -> None:
        """It searches again if another player has taken the spot meanwhile."""
        world, player = self
        while True:
            with world.lock:
                known = {x.person.body for x in world.players.values() if x.person}
            self._build_for(placement := search(), _room_for(design.spec.length))
            with world.changing():
                comers = [x.person.body for x in world.players.values() if x.person and x is not player]
                if not is_crowded(design.spec, placement, [x for x in comers if x not in known]):
                    self.take_at(design, clear_of_players(world, player, design.spec, placement))
                    return

    def take_at(self, design: VehicleType, placement: Placement) -> None:
        (world, player), (start, altitude, airspeed, scale) = self, placement
        x, z, heading = self._go_to(start, design.spec.length)
        self._leave()
        vehicle = world.spawn(design.spec, (x, altitude, z), heading, airspeed, design=design, scale=scale)
        if vehicle.kind.medium == "land" and not player.is_maker:
            # Or a whole class would drive the same red car.
            vehicle.color = player.color
        world.people.add_seated(player.id, vehicle, None)
        if vehicle.kind.medium == "air" and airspeed is None:
            world.airfield.bases[vehicle.id] = placement
        player.mode_vehicles.append(vehicle.id)
        if len(player.mode_vehicles) > _MOST_LEFT_BEHIND:
            self._discard(player.mode_vehicles[0])
        greet(world, player)

    def walk_from(self, start: GeoPose, level: float | None = None, *, keeps_vehicle: bool = False) -> None:
        """From the nearest standing room, which failing any close by is on the nearest road."""
        world, player = self
        for is_last_try in (False, True):
            world.place_data.build_around(start.position, ELBOW_ROOM)
            with world.changing():
                with world.working_at(start.position, ELBOW_ROOM):
                    x, z = at_arms_length(world, player, *world.to_local(start)[:2])
                    world.parking.wake_around(x, z, SETTING_DOWN_REACH)
                    point = x, math.inf if level is None else level, z
                    site = standing_room_near(point, world.people.walker, world.context())
                    spot = site and world.frame.to_position(site[0], site[2])
                if site and spot:
                    x, z, heading = self._go_to(GeoPose(**spot._asdict(), heading=start.heading), 0.0)
                    self._leave(keeps_vehicle=keeps_vehicle)
                    world.people.add(player.id, (x, site[1], z), heading, None, "driver")
                    greet(world, player)
                    return
            if not is_last_try:
                start = world.place_data.lane_start(start)
        raise RefusedError("there is no room to stand here: choose another spot")

    def _build_for(self, placement: Placement, room: float) -> None:
        """In real time, a flight starts only once the tiles of its first seconds are built."""
        start, speed = placement.start, 0.0 if self.world.is_manual else placement.airspeed or 0.0
        frame, keys = Frame(**start.position._asdict()), set[int]()
        for second in range(_HEAD_START + 1):
            ahead = frame.to_position(*to_frame(start.heading, second * speed, 0.0))
            keys.update(keys_around(ahead, room + speed))
        self.world.place_data.build_tiles("ground", sorted(keys))

    def _go_to(self, start: GeoPose, length: float) -> tuple[float, float, float]:
        """Everything that can fail comes before the first change."""
        self.player.check_member()
        self.world.load_around(start.position, _room_for(length))
        self.world.keep_anchor_near(self.player, start.position)
        return self.world.to_local(start)

    def _leave(self, *, keeps_vehicle: bool = False) -> None:
        if person := self.player.person:
            own = self.mode_vehicle()
            self.player.world.people.remove(person)
            if not (keeps_vehicle and _can_stay(person.body)):
                self._put_away(person.body, own)
            elif own:
                self.player.mode_vehicles.sort(key=own.id.__eq__)
        self.player.following = None
        self.player.move_to(self.world)

    def _put_away(self, vehicle: Body, own: Body | None) -> None:
        """Once the player has left it."""
        if own:
            self._discard(own.id)
        elif vehicle.id in self.world.airfield.aircraft.values() and why_not_stopped(vehicle):
            with suppress(RefusedError):
                park(self.player.world, self.player, self.world.catalogue.types[vehicle.design.id])

    def _discard(self, name: str) -> None:
        commons, vehicle = self.world.commons, self.world.commons.bodies.get(name)
        if name in self.player.mode_vehicles:
            self.player.mode_vehicles.remove(name)
        self.world.airfield.bases.pop(name, None)
        if vehicle and not (world := commons.region_of(vehicle)).people.riders(vehicle):
            world.remove(vehicle)


def _room_for(length: float) -> float:
    return 2 * length + 15.0


def _can_stay(vehicle: Body) -> bool:
    """A car brakes and a boat anchors. An aircraft under way would crash, and a wreck is of no use."""
    kind = vehicle.kind
    return kind.medium != "air" or not (why_not_stopped(vehicle) or kind.impact(vehicle.state))
