"""Changes of what the player is: in orbit, on foot, or in a vehicle."""

import math
from contextlib import suppress

from earth_view.catalogue import AircraftType, CarType, VehicleType
from earth_view.models import GeoPose, ModeRequest, Start
from earth_view.tiles.feed import keys_around
from earth_view.worlds.airfield import Airfield
from earth_view.worlds.placement import find_placement, is_in_tunnel, surface_height
from earth_view.worlds.world import ELBOW_ROOM, PLAYER, Placement, Simulation, position_of, whereabouts
from sim.people.cabins import SETTING_DOWN_REACH, standing_room_near, why_not_stopped
from sim.people.seating import Person
from sim.physics.body import to_frame
from sim.pool import Body
from terrain.errors import InvalidInputError, RefusedError
from terrain.geodesy.frame import Frame
from terrain.layout import TUNNEL

# Of the vehicles that modes have made and the player has walked away from, this many stay.
_MOST_LEFT_BEHIND = 16
# In seconds.
_HEAD_START = 4
# In metres: a vehicle that was left for an orbit may have taken so long to stop.
_STOPPING_DISTANCE = 500.0
_MODES_THAT_TAKE = {
    "altitude": ("fly", "drive", "walk"),
    **dict.fromkeys(("speed", "power", "airborne", "airfield", "stamp", "scale"), ("fly",)),
    "orbit": ("orbit",),
}
# A request with no other fields names no start of its own.
_PLAIN = {"mode", "vehicle", "heading", "force"}


class Player:
    """Its methods take the lock themselves. Searches take a while, so the world runs on during them."""

    def __init__(self, simulation: Simulation, airfield: Airfield) -> None:
        self._simulation = simulation
        self._airfield = airfield
        self._place_data = simulation.place_data

    def enter(self, request: ModeRequest, here: GeoPose) -> None:
        """A refusal changes nothing."""
        request, color = self._from_stamp(request)
        simulation, vehicle_type = self._simulation, self._type_for(request)
        start = request.resolve(here)
        # A page's camera may look a little past the edge.
        if request.latitude is None or request.orbit:
            start = self._place_data.nearest_inside(start)
        self._place_data.check_inside(start)
        with simulation.changing():
            self._check_can_leave(request.force)
            person = simulation.player
            is_staying = request.latitude is None and position_of(start) == position_of(here)
            if request.mode == "walk" and person and is_staying and self._has_dry_site(person):
                self.release()
                if request.heading is not None:
                    person.body.state.heading = simulation.to_local(start)[2]
                return
            level = person.body.state.y if person and is_staying else request.altitude
            leaving, waiting = self._loan(), self._waiting_vehicle(vehicle_type, start, request)
        if vehicle_type:
            if waiting:
                self._get_into(waiting)
            elif request.airfield and isinstance(vehicle_type, AircraftType):
                self._go_to_airfield(vehicle_type, start)
            else:
                in_tunnel = isinstance(vehicle_type, CarType) and is_in_tunnel(self._place_data, start, level)
                self._take(
                    vehicle_type, find_placement(simulation, vehicle_type, start, request, leaving, in_tunnel)
                )
            with simulation.changing():
                if request.power is not None and simulation.player:
                    simulation.player.body.control(power=request.power)
                if request.stamp and simulation.player:
                    simulation.player.body.color = color
        elif request.mode == "walk" and person and is_staying:
            self._go_ashore(start)
        elif request.mode == "walk":
            self._walk_from(start, request.altitude)
        else:
            focus = Placement(start, surface_height(self._place_data, start))
            with simulation.changing():
                self._leave(keeps_vehicle=True)
                simulation.focus, simulation.orbit = focus, request.orbit
                simulation.keep_anchor_near(position_of(start))
                simulation.greet_player()

    def release(self) -> None:
        """Get out, wherever that is. The vehicle comes to a stop, unless it is an aircraft under way."""
        simulation, person = self._simulation, self._simulation.player
        if person and person.seat:
            vehicle, loan = person.body, self._loan()
            simulation.prepare_around(vehicle)
            simulation.people.set_down(person)
            if not _can_stay(vehicle):
                self._put_away(vehicle, loan)
            simulation.parking.wake_around(person.body.state.x, person.body.state.z)

    def recover(self, here: GeoPose) -> None:
        """The same vehicle, with its riders, starts afresh nearby, or where it took off from.

        A walker goes to the nearest road.
        """
        simulation, start = self._simulation, self._place_data.nearest_inside(here)
        with simulation.changing():
            body = self.require_steering().body
            vehicle_type = simulation.catalogue.types.get(body.design.id)
            in_tunnel = isinstance(vehicle_type, CarType) and body.state.layer == TUNNEL
        if vehicle_type is None:
            self._walk_from(self._place_data.lane_start(start))
            return
        placement = simulation.bases.get(body.id) or find_placement(
            simulation,
            vehicle_type,
            start,
            ModeRequest(mode="fly", scale=None if body.scale == 1 else body.scale),
            body,
            in_tunnel,
        )
        self._build_for(placement, ELBOW_ROOM)
        with simulation.changing():
            if body.id in simulation.world.bodies:
                x, z, heading = self._go_to(placement.start, body.spec.length)
                simulation.world.place(body, (x, placement.altitude, z), heading, placement.airspeed)
                if body.kind == "aircraft":
                    # It is put down parked, but its pilot is aboard.
                    body.control(brake=False)
                simulation.greet_player()

    def require_steering(self) -> Person:
        person = self._simulation.player
        if person is None:
            raise RefusedError("this view has no vehicle: set its mode to walk, drive, fly or boat first")
        if not person.steers:
            raise RefusedError(
                f"only the driver steers, and this is a passenger's seat of the {person.body.design.label}"
            )
        return person

    def _from_stamp(self, request: ModeRequest) -> tuple[ModeRequest, str | None]:
        """A stamp says what is flown, from where, at which scale and in which colour."""
        if request.stamp is None or request.mode != "fly":
            return request, None
        stamp = self._simulation.stamps.get(request.stamp)
        if not stamp.flyable:
            raise RefusedError(f"stamp: {stamp.id} is a {stamp.type}, which is no aircraft")
        own = {
            "vehicle": stamp.type,
            **{x: getattr(stamp, x) for x in ("latitude", "longitude", "heading", "scale")},
        }
        if given := [name for name in own if getattr(request, name) is not None]:
            raise InvalidInputError(f"{given[0]}: the stamp sets it")
        return request.model_copy(update=own), stamp.color

    def _type_for(self, request: ModeRequest) -> VehicleType | None:
        for name, modes in _MODES_THAT_TAKE.items():
            if getattr(request, name) is not None and request.mode not in modes:
                raise InvalidInputError(f"{name}: only mode {' or '.join(modes)} takes it")
        unfit = ("speed", "stamp", "scale") if request.airfield or request.airborne is False else ()
        for name in (*unfit, "altitude", "airborne") if request.airfield else unfit:
            if getattr(request, name) not in (None, False):
                raise InvalidInputError(f"{name}: a start on the ground does not take it")
        if request.mode == "orbit" or request.mode == "walk":
            if request.vehicle is not None:
                raise InvalidInputError(f"vehicle: mode {request.mode} takes none")
            return None
        return self._simulation.catalogue.for_mode(request.mode, request.vehicle)

    def _check_can_leave(self, force: bool) -> None:
        simulation, person = self._simulation, self._simulation.player
        if person and person.seat and not force:
            try:
                if not why_not_stopped(person.body):
                    simulation.prepare_around(person.body)
                simulation.people.find_exit(person)
            except RefusedError as refusal:
                raise RefusedError(f"{refusal}, or set force to true") from None

    def _has_dry_site(self, person: Person) -> bool:
        if person.seat:
            self._simulation.prepare_around(person.body)
        return not person.seat or self._simulation.people.dry_site(person) is not None

    def _go_ashore(self, start: GeoPose) -> None:
        """To the nearest road. Only where there is none does the player swim."""
        try:
            self._walk_from(self._place_data.lane_start(start), keeps_vehicle=True)
        except RefusedError:
            with self._simulation.changing():
                self.release()

    def _waiting_vehicle(
        self, wanted: VehicleType | None, start: GeoPose, request: ModeRequest
    ) -> Body | None:
        """An empty one that stands on the very spot, or the one that was left for this orbit."""
        simulation, is_on_ground = self._simulation, request.mode == "drive" or request.airborne is False
        if wanted is None:
            return None
        if request.altitude is not None and is_on_ground:
            names, reach = [*simulation.loans, *simulation.airfield_aircraft.values()], wanted.spec.length / 2
        elif simulation.player is None and request.model_dump(exclude_defaults=True).keys() <= _PLAIN:
            names, reach = simulation.loans[-1:], _STOPPING_DISTANCE
        else:
            return None
        frame = Frame(**position_of(start)._asdict())
        for body in filter(None, map(simulation.world.bodies.get, names)):
            is_fit = body.design is wanted or (request.vehicle is None and body.kind == wanted.kind)
            is_there = math.hypot(*frame.to_local(**whereabouts(body)._asdict())) < reach
            if is_fit and is_there and _can_stay(body) and not simulation.people.riders(body):
                return body
        return None

    def _get_into(self, vehicle: Body) -> None:
        simulation = self._simulation
        with simulation.changing():
            self._go_to(GeoPose(**whereabouts(vehicle)._asdict()), vehicle.spec.length)
            self._leave()
            simulation.people.add_seated(PLAYER, vehicle, None)
            simulation.greet_player()

    def _go_to_airfield(self, aircraft: AircraftType, start: GeoPose) -> None:
        """A new one is raised, unless there is one near."""
        simulation, airfield = self._simulation, self._airfield
        if not airfield.is_near(start):
            airfield.order(Start(**position_of(start)._asdict()))
        if not aircraft.airfield_label:
            with simulation.changing():
                stand = airfield.free_stand(aircraft, self._loan())
            self._take(aircraft, stand)
            return
        with simulation.changing():
            body = airfield.parked(aircraft)
            self._get_into(body)

    def _take(self, vehicle_type: VehicleType, placement: Placement) -> None:
        simulation, spec = self._simulation, vehicle_type.spec
        self._build_for(placement, _room_for(spec.length))
        with simulation.changing():
            x, z, heading = self._go_to(placement.start, spec.length)
            self._leave()
            position = x, placement.altitude, z
            vehicle = simulation.world.spawn(
                spec, position, heading, placement.airspeed, design=vehicle_type, scale=placement.scale
            )
            simulation.people.add_seated(PLAYER, vehicle, None)
            if vehicle.kind == "aircraft" and placement.airspeed is None:
                simulation.bases[vehicle.id] = placement
            simulation.loans.append(vehicle.id)
            if len(simulation.loans) > _MOST_LEFT_BEHIND:
                self._return(simulation.loans[0])
            simulation.greet_player()

    def _build_for(self, placement: Placement, room: float) -> None:
        """In real time, a flight starts only once the tiles of its first seconds are built."""
        start, speed = placement.start, 0.0 if self._simulation.is_manual else placement.airspeed or 0.0
        frame, keys = Frame(**position_of(start)._asdict()), set[int]()
        for second in range(_HEAD_START + 1):
            ahead = frame.to_position(*to_frame(start.heading, second * speed, 0.0))
            keys.update(keys_around(ahead, room + speed))
        self._place_data.build_tiles("ground", sorted(keys))

    def _walk_from(self, start: GeoPose, level: float | None = None, *, keeps_vehicle: bool = False) -> None:
        """From the nearest standing room, which failing any close by is on the nearest road."""
        simulation, world = self._simulation, self._simulation.world
        for is_last_try in (False, True):
            self._place_data.build_around(position_of(start), ELBOW_ROOM)
            with simulation.changing():
                simulation.load_around(position_of(start))
                with world.visiting(position_of(start)):
                    x, z, _ = simulation.to_local(start)
                    simulation.parking.wake_around(x, z, SETTING_DOWN_REACH)
                    site = standing_room_near(
                        (x, math.inf if level is None else level, z),
                        simulation.people.walker,
                        world.surroundings(),
                    )
                    spot = site and world.frame.to_position(site[0], site[2])
                if site and spot:
                    x, z, heading = self._go_to(GeoPose(**spot._asdict(), heading=start.heading), 0.0)
                    self._leave(keeps_vehicle=keeps_vehicle)
                    simulation.people.add(PLAYER, (x, site[1], z), heading, None, "driver")
                    simulation.greet_player()
                    return
            if not is_last_try:
                start = self._place_data.lane_start(start)
        raise RefusedError("there is no room to stand here: choose another spot")

    def _go_to(self, start: GeoPose, length: float) -> tuple[float, float, float]:
        """Everything that can fail comes before the first change."""
        simulation = self._simulation
        simulation.load_around(position_of(start), _room_for(length))
        simulation.keep_anchor_near(position_of(start))
        return simulation.to_local(start)

    def _loan(self) -> Body | None:
        """The player's vehicle, if it is to go when the player does."""
        person = self._simulation.player
        is_alone = person and len(self._simulation.people.riders(person.body)) == 1
        return person.body if person and is_alone and person.body.id in self._simulation.loans else None

    def _leave(self, *, keeps_vehicle: bool = False) -> None:
        if person := self._simulation.player:
            loan = self._loan()
            self._simulation.people.remove(person)
            if not (keeps_vehicle and _can_stay(person.body)):
                self._put_away(person.body, loan)
            elif loan:
                self._simulation.loans.sort(key=loan.id.__eq__)

    def _put_away(self, vehicle: Body, loan: Body | None) -> None:
        """Once the player has left it."""
        design = vehicle.design
        if loan:
            self._return(loan.id)
        elif isinstance(design, AircraftType) and self._airfield.owns(vehicle) and why_not_stopped(vehicle):
            with suppress(RefusedError):
                self._airfield.parked(design)

    def _return(self, loan_id: str) -> None:
        simulation, loan = self._simulation, self._simulation.world.bodies.get(loan_id)
        if loan_id in simulation.loans:
            simulation.loans.remove(loan_id)
        simulation.bases.pop(loan_id, None)
        if loan and not simulation.people.riders(loan):
            simulation.world.remove(loan)


def _room_for(length: float) -> float:
    return 2 * length + 15.0


def _can_stay(vehicle: Body) -> bool:
    """A car brakes and a boat anchors. An aircraft under way would crash, and a wreck is of no use."""
    return vehicle.kind != "aircraft" or not (why_not_stopped(vehicle) or vehicle.state.impact)
