"""`view.vehicles`: putting vehicles in a view, and getting the player in and out of them."""

import math
from collections.abc import Callable, Sequence
from concurrent import futures
from typing import Any

import numpy as np

from earth_view.catalogue import BoatType, VehicleType
from earth_view.models import BoardRequest, Circle, FailureRequest, GeoPose, SpawnNearRequest, SpawnRequest
from earth_view.worlds.orders import steer
from earth_view.worlds.placement import afloat
from earth_view.worlds.player import Player
from earth_view.worlds.reports import vehicle_status
from earth_view.worlds.statuses import Status
from earth_view.worlds.world import ELBOW_ROOM, PLAYER, Simulation, position_of, whereabouts
from sim.core import WorldCore
from sim.parking import bay_of
from sim.parsing import parse
from sim.people.goals import assign
from sim.people.seating import ActorGoal
from sim.physics.rotation import Vector
from sim.physics.sites import SiteQuery, find_site
from sim.pool import Body
from sim.specs import Model
from terrain.errors import NotFoundError, RefusedError
from terrain.geodesy.frame import Position
from terrain.geodesy.mercator import to_degrees
from terrain.layout import WATER
from terrain.sampling.roadside import bay_point
from terrain.sampling.sampler import ground_height
from water.sampler import water_at

MOST_VEHICLES = 10_000
# `spawn_near` searches within these many metres in turn, so that it seldom needs many tiles.
_SEARCHES = (30.0, 250.0)
# The room that it leaves all round, in metres, and the steepest grade that it takes.
_ROOM, _STEEPEST = 0.6, 0.2
# A real-time view answers `spawn` after this many seconds, even if the terrain has not come.
_PATIENCE = 0.5
_PLACERS = futures.ThreadPoolExecutor(4, "placing")


class Vehicles:
    def __init__(self, simulation: Simulation, player: Player, publish: Callable[[], Status]) -> None:
        self._simulation = simulation
        self._player = player
        self._publish = publish
        self._placing: dict[str, futures.Future[None]] = {}

    @property
    def _world(self) -> WorldCore:
        return self._simulation.world

    def spawn(
        self,
        type: str,
        *,
        latitude: float,
        longitude: float,
        heading: float = 0.0,
        altitude: float | None = None,
        color: str | None = None,
    ) -> str:
        """Put a vehicle exactly there, on the top surface or the highest under `altitude`. Returns its id."""
        where = {"latitude": latitude, "longitude": longitude, "heading": heading, "altitude": altitude}
        return self.order(parse(SpawnRequest, {"type": type, "color": color, **where}))

    def spawn_near(
        self,
        type: str,
        *,
        latitude: float,
        longitude: float,
        heading: float = 0.0,
        avoid: Sequence[dict[str, float]] = (),
        color: str | None = None,
    ) -> str:
        """On the nearest clear ground under open sky, outside `avoid`'s `{latitude, longitude, radius}`."""
        where = {"latitude": latitude, "longitude": longitude, "heading": heading, "avoid": avoid}
        return self.order(parse(SpawnNearRequest, {"type": type, "color": color, **where}))

    def order(self, request: SpawnRequest | SpawnNearRequest) -> str:
        """`spawn` or `spawn_near`, from a validated request."""
        simulation = self._simulation
        vehicle_type = simulation.catalogue.find(request.type, "type")
        simulation.place_data.check_inside(request)
        with simulation.changing():
            if len(self._world.bodies) + len(self._placing) >= MOST_VEHICLES:
                raise RefusedError(f"a view holds at most {MOST_VEHICLES:,} vehicles: remove one first")
            world = self._world
            vehicle_id = world.new_id(vehicle_type.kind)
        if simulation.is_manual:
            self._place(world, vehicle_id, vehicle_type, request)
        else:
            placing = self._placing[vehicle_id] = _PLACERS.submit(
                self._place, world, vehicle_id, vehicle_type, request
            )
            if futures.wait([placing], _PATIENCE).done:
                self._settle(vehicle_id)
        return vehicle_id

    def when_placed(self, vehicle_id: str) -> Status:
        """Wait until the terrain is there and the vehicle on it. Raises why it could not be placed."""
        return self.status(vehicle_id)

    def status(self, vehicle_id: str) -> Status:
        vehicle = self.find(vehicle_id)
        with self._simulation.lock:
            return self._status(self._check_present(vehicle))

    def list(self) -> Sequence[Status]:
        """Those that are placed, with the parked cars that are full vehicles now."""
        with self._simulation.lock:
            return [self._status(body) for body in self._world.bodies.values() if body.kind != "walker"]

    def control(self, vehicle_id: str, **changes: Any) -> Model:
        """Set some of any vehicle's controls, as a script's own driver, and return them all."""
        return self.change_controls(vehicle_id, changes)

    def change_controls(self, vehicle_id: str, changes: dict[str, Any] | bytes | str) -> Model:
        """`control`, from a dictionary or JSON."""
        vehicle = self.find(vehicle_id)
        with self._simulation.lock:
            controls = steer(self._simulation, self._check_present(vehicle), changes)
            self._publish()
            return controls

    def set_engine_failed(self, vehicle_id: str, engine: str, failed: bool = True) -> Status:
        """Fail or repair an aircraft's engine. Nothing else repairs it."""
        vehicle, failed = self.find(vehicle_id), parse(FailureRequest, {"failed": failed}).failed
        with self._simulation.changing():
            engines = self._check_present(vehicle).engines
            if engine not in engines:
                known = f"its engines are {', '.join(engines)}" if engines else "it is no aircraft"
                raise NotFoundError(f"{vehicle_id} has no engine {engine!r}: {known}")
            engines[engine]["failed"] = failed
            engines[engine]["thrust"] *= not failed
            self._publish()
            return self._status(vehicle)

    def remove(self, vehicle_id: str) -> None:
        """Its riders are set down."""
        vehicle, simulation = self.find(vehicle_id), self._simulation
        with simulation.changing(), self._world.visiting(whereabouts(self._check_present(vehicle))):
            if simulation.people.riders(vehicle):
                simulation.prepare_around(vehicle)
            simulation.people.remove_vehicle(vehicle)
        with simulation.changing():
            self._publish()

    def board(self, vehicle_id: str | None = None, *, seat: str | None = None, force: bool = False) -> Status:
        """Seat the player: by default in the vehicle in reach, and at its wheel if that is free.

        One that is out of reach is walked to. `force` skips the walk and the checks.
        """
        return self.enter(parse(BoardRequest, {"vehicle": vehicle_id, "seat": seat, "force": force}))

    def enter(self, request: BoardRequest) -> Status:
        """`board`, from a validated request."""
        simulation, people = self._simulation, self._simulation.people
        named = None if request.vehicle is None else self.find(request.vehicle)
        with simulation.changing():
            person = simulation.player
            if person is None and not (named and request.force):
                raise RefusedError(
                    "the player is not on foot: set the mode to walk, or name a vehicle and force"
                )
            vehicle = named or (people.vehicle_in_reach(person) if person and not person.seat else None)
            if vehicle is None:
                raise RefusedError("no vehicle with a free seat stands in reach: walk up to one")
            simulation.load_around(whereabouts(self._check_present(vehicle)))
            if person is None:
                people.add_seated(PLAYER, vehicle, request.seat)
            elif request.force or person.seat or people.is_in_reach(person, vehicle):
                people.board(person, vehicle, request.seat, force=request.force)
            else:
                assign(people, person, ActorGoal(vehicle, request.seat))
                return self._publish()
            simulation.keep_anchor_near(whereabouts(vehicle))
            simulation.greet_player(is_new_here=request.force)
            return self._publish()

    def alight(self) -> Status:
        """Get the player out of a vehicle that stands still, by its first exit that is free."""
        with self._simulation.changing():
            if (person := self._simulation.player) is None:
                raise RefusedError("player is not in a vehicle")
            self._simulation.prepare_around(person.body)
            self._simulation.people.alight(person)
            return self._publish()

    def release(self) -> Status:
        """Put the player on foot, without the checks of `alight`."""
        with self._simulation.changing():
            self._player.release()
            return self._publish()

    def finish_placing(self) -> None:
        futures.wait(list(self._placing.values()))

    def find(self, vehicle_id: str) -> Body:
        """Waits for one that is being placed, and wakes a parked car, so call it without the lock."""
        self._settle(vehicle_id)
        simulation, bay = self._simulation, bay_of(vehicle_id)
        if bay is not None and vehicle_id not in simulation.parking.absent:
            position = Position(*to_degrees(bay_point(bay))[::-1].tolist())
            simulation.place_data.build_around(position, ELBOW_ROOM)
            with simulation.changing(), self._world.visiting(position):
                simulation.load_around(position)
                simulation.parking.wake_around(*self._world.frame.to_local(**position._asdict()))
        body = self._world.bodies.get(vehicle_id)
        if body is None or body.kind == "walker":
            raise NotFoundError(f"no vehicle has the id {vehicle_id!r}")
        return body

    def _check_present(self, vehicle: Body) -> Body:
        if self._world.bodies.get(vehicle.id) is not vehicle:
            raise NotFoundError(f"no vehicle has the id {vehicle.id!r}")
        return vehicle

    def _settle(self, vehicle_id: str) -> None:
        if placing := self._placing.get(vehicle_id):
            try:
                placing.result()
            finally:
                self._placing.pop(vehicle_id, None)

    def _status(self, vehicle: Body) -> Status:
        return vehicle_status(self._simulation.people, vehicle, self._simulation.player)

    def _place(
        self,
        world: WorldCore,
        vehicle_id: str,
        vehicle_type: VehicleType,
        request: SpawnRequest | SpawnNearRequest,
    ) -> None:
        simulation, spec, start = self._simulation, vehicle_type.spec, GeoPose(**_fields_of(request))
        is_exact = isinstance(request, SpawnRequest)
        if isinstance(vehicle_type, BoatType) and isinstance(request, SpawnNearRequest):
            start = afloat(simulation, vehicle_type, start, None, request.avoid).start
            is_exact = True
        for reach in (0.0,) if is_exact else _SEARCHES:
            position, room = position_of(start), reach + 2 * spec.length + 15.0
            simulation.place_data.build_around(position, room)
            with simulation.changing(), self._world.visiting(position):
                if self._world is not world:
                    raise RefusedError("the view was restored before the vehicle could be placed")
                simulation.load_around(position, room)
                x, z, heading = simulation.to_local(start)
                if isinstance(request, SpawnRequest):
                    site = x, self._level_for(vehicle_type, x, z, request.altitude), z
                elif is_exact:
                    site = x, 0.0, z
                else:
                    site = self._site_near(vehicle_type, (x, z, heading), reach, request.avoid)
                if not math.isnan(site[0]):
                    self._world.spawn(
                        spec, site, heading, body_id=vehicle_id, design=vehicle_type, color=request.color
                    )
                    simulation.parking.wake_around(site[0], site[2])
                    break
        else:
            raise RefusedError(
                f"there is no clear room for a {vehicle_type.label} within {_SEARCHES[-1]:g} m"
            )
        with simulation.changing():
            self._publish()

    def _level_for(self, vehicle_type: VehicleType, x: float, z: float, altitude: float | None) -> float:
        if isinstance(vehicle_type, BoatType):
            surface, height = water_at(self._world.ground, x, z)
            if surface != WATER:
                raise RefusedError(f"a {vehicle_type.label} needs water, and this point is dry")
            return height
        return dry_level(self._simulation, x, z, altitude, vehicle_type.label)

    def _site_near(
        self, vehicle_type: VehicleType, pose: Vector, reach: float, avoid: Sequence[Circle]
    ) -> Vector:
        (x, z, heading), frame = pose, self._world.frame
        length, width = vehicle_type.spec.length, vehicle_type.spec.breadth
        size = length + 2 * _ROOM, width + 2 * _ROOM, 1.0
        need = SiteQuery(size, heading, _STEEPEST, open_sky=True)
        discs = [
            (*frame.to_local(latitude=disc.latitude, longitude=disc.longitude), disc.radius) for disc in avoid
        ]
        parked = self._simulation.parking.discs_around(x, z, reach + length)
        return find_site(self._world.surroundings(), need, (x, z), reach, np.vstack([parked, *discs]))


def dry_level(simulation: Simulation, x: float, z: float, altitude: float | None, label: str) -> float:
    """The top surface, or the highest under an altitude, which may be a little too low."""
    surface, height = ground_height(
        simulation.world.ground, x, z, math.inf if altitude is None else altitude + 0.5
    )
    if surface < 0 or surface == WATER:
        raise RefusedError(f"a {label} needs dry ground, and this point has none")
    return height


def _fields_of(start: GeoPose) -> dict[str, float]:
    return {"latitude": start.latitude, "longitude": start.longitude, "heading": start.heading}
