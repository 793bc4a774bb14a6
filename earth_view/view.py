"""`View`: one user's world in a place, and the vehicle that they steer."""

import math
import secrets
import threading
from typing import Any, NamedTuple

import numpy as np

from earth_view.catalogue import Catalogue, VehicleType
from earth_view.geography import Geography
from earth_view.models import Home, Mode, ModeRequest, Status, StepRequest, ViewRequest, parse
from earth_view.placement import Placement, find_placement, surface_height
from earth_view.reports import Report, report_orbit, report_vehicle
from earth_view.tiles.feed import NEEDED_NOW, NEEDED_SOON, keys_of
from sim.body import STEPS_PER_SECOND
from sim.specs import Model
from sim.world import Vehicle, World
from terrain.arrays import Floats, lattice
from terrain.errors import RefusedError
from terrain.frame import Frame, Position, frame_to_cells

# The frame is re-anchored when the player is this many metres from its anchor.
_REANCHOR_DISTANCE = 5_000.0
# Tiles are fetched this many metres around the path of the next few seconds.
_PREFETCH_RADIUS = 120.0
_PREFETCH_SECONDS = np.arange(0.0, 10.1, 1.0)
# Re-anchoring and prefetching happen on steps of this period, however the caller divides its time.
_UPKEEP_STEPS = STEPS_PER_SECOND // 2
# A real-time view that falls further behind than this skips the rest, in seconds.
_LONGEST_CATCH_UP = 1.0
# Slower than this, in m/s, a vehicle can be left.
_STOPPED = 1.0
# With its middles, since near the poles a tile is smaller than the square that is fetched.
_SQUARE = lattice(np.linspace(-1, 1, 3), np.linspace(-1, 1, 3))


class _Ride(NamedTuple):
    vehicle: Vehicle
    type: VehicleType
    controls: Model


class View:
    """Made by `Earth.view`. Its methods may be called from any thread."""

    def __init__(self, geography: Geography, catalogue: Catalogue, start: Home, request: ViewRequest) -> None:
        geography.check_inside(start)
        self.id = secrets.token_urlsafe(16)
        self.clock = request.clock
        self._geography = geography
        self._catalogue = catalogue
        terrain, self._feed = geography.new_terrain()
        frame = Frame(latitude=start.latitude, longitude=start.longitude)
        water = request.water
        self._world = World(frame, terrain, waves=water.waves, current=water.current, wind=request.wind)
        self._lock = threading.RLock()
        self._seconds = 0.0
        self._ride: _Ride | None = None
        self._focus = Placement(start, surface_height(geography, start))
        self.report = self._new_report()
        """The latest state. It is replaced whole, so reading it needs no lock."""

    @property
    def frame(self) -> Position:
        """The anchor of the frame that `position` is given in."""
        return self._world.frame.anchor

    def vehicle_status(self) -> Status:
        return self.report.status

    def set_mode(
        self,
        mode: Mode,
        *,
        vehicle: str | None = None,
        latitude: float | None = None,
        longitude: float | None = None,
        heading: float | None = None,
        altitude: float | None = None,
        speed: float | None = None,
        power: float | None = None,
        force: bool = False,
    ) -> Status:
        """Take a vehicle near the view's position, or near the one given. A refusal changes nothing."""
        start = {"latitude": latitude, "longitude": longitude, "heading": heading}
        flight = {"altitude": altitude, "speed": speed, "power": power}
        return self.enter(
            parse(ModeRequest, {"mode": mode, "vehicle": vehicle, "force": force, **start, **flight})
        )

    def enter(self, request: ModeRequest) -> Status:
        """`set_mode`, from a validated request."""
        vehicle_type = (
            None if request.mode == "orbit" else self._catalogue.for_mode(request.mode, request.vehicle)
        )
        status = self.vehicle_status()
        start = request.resolve(
            Home(latitude=status.latitude, longitude=status.longitude, heading=status.heading)
        )
        if not request.force:
            _check_can_leave(status)
        if request.latitude is None:
            start = self._geography.nearest_inside(start)
        self._geography.check_inside(start)
        # The searches take a while, so the world runs on until they are done.
        if vehicle_type is None:
            placement = Placement(start, surface_height(self._geography, start))
        else:
            placement = find_placement(self._geography, vehicle_type, start, request)
            surface_height(self._geography, placement.start)
        with self._lock:
            self._take(vehicle_type, placement)
            if request.power is not None and vehicle_type:
                self.control(power=request.power)
            return self._publish()

    def control(self, **changes: Any) -> Model:
        """Set some of the vehicle's controls, and return them all."""
        return self.change_controls(changes)

    def change_controls(self, changes: dict[str, Any] | bytes | str) -> Model:
        """`control`, from a dictionary or JSON."""
        with self._lock:
            ride = self._require_ride()
            given = parse(type(ride.controls), changes)
            controls = ride.controls.model_copy(update=given.model_dump(exclude_unset=True))
            ride.vehicle.set_controls(controls)
            self._ride = ride._replace(controls=controls)
            self._publish()
            return controls

    def step(self, seconds: float) -> Status:
        """Advance a manual clock, waiting for tiles as needed. Part of a step carries over."""
        seconds = parse(StepRequest, {"seconds": seconds}).seconds
        if self.clock != "manual":
            raise RefusedError('this view runs in real time: create one with clock "manual" to step it')
        with self._lock:
            return self._run(seconds)

    def catch_up(self, seconds: float) -> bool:
        """Advance a real-time clock without ever waiting. False if the view is busy, and has not moved."""
        if not self._lock.acquire(blocking=False):
            return False
        try:
            self._run(min(seconds, _LONGEST_CATCH_UP))
        finally:
            self._lock.release()
        return True

    def recover(self) -> Status:
        """Start afresh near here: in the nearest lane, on open water, or in the air."""
        vehicle_type = self._require_ride().type
        mode: Mode = "fly" if vehicle_type.kind == "aircraft" else "drive"
        return self.set_mode(mode, vehicle=vehicle_type.id, force=True)

    def _require_ride(self) -> _Ride:
        if self._ride is None:
            raise RefusedError("this view has no vehicle: set its mode to drive, fly or boat first")
        return self._ride

    def _take(self, vehicle_type: VehicleType | None, placement: Placement) -> None:
        world, start = self._world, placement.start
        # Everything that can fail comes before the first change.
        if vehicle_type:
            local = Frame(latitude=start.latitude, longitude=start.longitude)
            self._feed.load(_tile_keys(local, _SQUARE * 2 * vehicle_type.spec.length))
        if self._ride:
            world.remove(self._ride.vehicle)
        self._ride, self._focus = None, placement
        self._keep_anchor_near(*world.frame.to_local(latitude=start.latitude, longitude=start.longitude))
        if vehicle_type:
            x, z = world.frame.to_local(latitude=start.latitude, longitude=start.longitude)
            heading = start.heading - world.frame.north_offset(x, z)
            vehicle = world.spawn(vehicle_type.spec, (x, placement.altitude, z), heading, placement.airspeed)
            self._ride = _Ride(vehicle, vehicle_type, vehicle.controls())
            self._prefetch(vehicle)

    def _run(self, seconds: float) -> Status:
        world = self._world
        last = math.floor((self._seconds + seconds) * STEPS_PER_SECOND + 1e-6)
        try:
            while world.steps < last:
                self._advance(min(last - world.steps, _UPKEEP_STEPS - world.steps % _UPKEEP_STEPS))
                if self._ride and world.steps % _UPKEEP_STEPS == 0:
                    state = self._ride.vehicle.state
                    self._keep_anchor_near(state.x, state.z)
                    self._feed.make_room()
                    self._prefetch(self._ride.vehicle)
        finally:
            # After a tile that could not be built, the clock stays where the world stopped.
            self._seconds = self._seconds + seconds if world.steps >= last else world.time
            self._publish()
        return self.report.status

    def _advance(self, steps: int) -> None:
        last = self._world.steps + steps
        self._feed.collect()
        while (
            missing := self._world.advance(last - self._world.steps, pause=self.clock == "manual")
        ) is not None:
            if self.clock == "manual":
                self._feed.load([missing])
            elif not self._feed.is_backing_off:
                self._feed.request([missing], NEEDED_NOW)

    def _keep_anchor_near(self, x: float, z: float) -> None:
        if math.hypot(x, z) > _REANCHOR_DISTANCE:
            self._world.reanchor(x, z)

    def _prefetch(self, vehicle: Vehicle) -> None:
        if self._feed.is_backing_off:
            return
        state = vehicle.state
        wanted: set[int] = set()
        for seconds in _PREFETCH_SECONDS:
            middle = state.x + state.vx * seconds, state.z + state.vz * seconds
            keys = _tile_keys(self._world.frame, middle + _SQUARE * _PREFETCH_RADIUS)
            self._feed.request(keys, NEEDED_SOON + seconds)
            wanted |= keys
        self._feed.keep_only(wanted)

    def _publish(self) -> Status:
        self.report = self._new_report()
        return self.report.status

    def _new_report(self) -> Report:
        if self._ride:
            return report_vehicle(self._world, self._ride.vehicle, self._ride.type)
        return report_orbit(self._world, self._focus.start, self._focus.altitude)


def _tile_keys(frame: Frame, points: Floats) -> set[int]:
    return set(keys_of(np.array([frame_to_cells(frame.cell_fit, x, z) for x, z in points])).tolist())


def _check_can_leave(status: Status) -> None:
    if status.kind == "aircraft" and not getattr(status, "grounded", True):
        raise RefusedError(f"the {status.label} is airborne: land first, or set force to true")
    if status.speed > _STOPPED:
        raise RefusedError(f"the {status.label} is moving: stop first, or set force to true")
