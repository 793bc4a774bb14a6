"""A world: vehicles in one floating frame, stepped at a fixed rate."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from sim.airplane import AIRPLANE, set_attitude, step_airplane, trim_airplane
from sim.boat import BOAT, set_down_boat, step_boat
from sim.body import STEPS_PER_SECOND, Surroundings, wrap_angle
from sim.car import CAR, set_down_car, step_car
from sim.rotation import from_angles
from sim.specs import AircraftControls, AirplaneSpec, BoatControls, BoatSpec, CarControls, CarSpec, Model
from terrain.arrays import Floats, Record, Records
from terrain.atlas import NO_TILE, Atlas
from terrain.frame import FRAME_RADIUS, Frame, FrameShift, Position, turn_clockwise
from terrain.jit import kernel
from terrain.sampler import Ground, missing_tile
from water.waves import WaveSpec, carry_waves, wave_train

Kind: TypeAlias = Literal["car", "aircraft", "boat"]
VehicleSpec: TypeAlias = CarSpec | AirplaneSpec | BoatSpec

CONTROLS: dict[Kind, type[Model]] = {"car": CarControls, "aircraft": AircraftControls, "boat": BoatControls}
_RECORDS = {"car": CAR, "aircraft": AIRPLANE, "boat": BOAT}
# A vehicle this far from a new anchor sleeps, well before the frame stops being true for it.
_SLEEP_DISTANCE = FRAME_RADIUS / 2
_KINDS: dict[type, Kind] = {CarSpec: "car", AirplaneSpec: "aircraft", BoatSpec: "boat"}


class Terrain(NamedTuple):
    """The place that a world stands on. Its owner adds tiles to the atlas between steps."""

    atlas: Atlas
    edges: Floats
    """See `Ground.edges`."""
    middle: Position


class _Sleeper(NamedTuple):
    frame: Frame
    states: Records


class Vehicle:
    """A handle that stays good while the world's arrays are rearranged."""

    def __init__(self, world: "World", kind: Kind, vehicle_id: str) -> None:
        self.kind = kind
        self.id = vehicle_id
        self._world = world

    @property
    def state(self) -> Record:
        """The solver's record itself. A sleeping vehicle's is in the frame that it fell asleep in."""
        if self in self._world.sleepers:
            return self._world.sleepers[self].states[0]
        return self._world.states[self.kind][self._world.vehicles[self.kind].index(self)]

    def controls(self) -> Model:
        record = self.state["controls"]
        return CONTROLS[self.kind](**dict(zip(record.dtype.names, record.item(), strict=True)))

    def set_controls(self, controls: Model) -> None:
        self.state["controls"] = tuple(controls.__dict__.values())


class World:
    def __init__(
        self,
        frame: Frame,
        terrain: Terrain,
        *,
        waves: Sequence[WaveSpec] = (),
        current: tuple[float, float] = (0.0, 0.0),
        wind: tuple[float, float] = (0.0, 0.0),
    ) -> None:
        self.frame = frame
        self.waves = wave_train(waves)
        self.current = float(current[0]), float(current[1])
        self.wind = float(wind[0]), float(wind[1])
        self.steps = 0
        self.vehicles: dict[Kind, list[Vehicle]] = {kind: [] for kind in CONTROLS}
        self.states: dict[Kind, Records] = {kind: np.recarray(0, _RECORDS[kind]) for kind in CONTROLS}
        self.sleepers: dict[Vehicle, _Sleeper] = {}
        self._terrain = terrain
        self._middle = frame.to_local(**terrain.middle._asdict())
        self._spawned = 0

    @property
    def time(self) -> float:
        return self.steps / STEPS_PER_SECOND

    def spawn(
        self, spec: VehicleSpec, position: tuple[float, float, float], heading: float, airspeed: float = 0.0
    ) -> Vehicle:
        """Add a vehicle whose tiles are resident: a car or boat at rest, an airplane in trimmed flight."""
        kind = _KINDS[type(spec)]
        self._spawned += 1
        vehicle = Vehicle(self, kind, f"{kind}-{self._spawned}")
        self._add(vehicle, np.zeros(1, _RECORDS[kind]))
        state = vehicle.state
        state.x, state.y, state.z = position
        state.heading, state["spec"] = wrap_angle(float(heading)), tuple(spec.__dict__.values())
        vehicle.set_controls(CONTROLS[kind]())
        around = self.surroundings()
        if kind == "car":
            set_down_car(state, around.ground)
        elif kind == "boat":
            set_down_boat(state, around, self.time)
        else:
            trim_airplane(state, around, float(airspeed))
        return vehicle

    def remove(self, vehicle: Vehicle) -> None:
        if self.sleepers.pop(vehicle, None):
            return
        row = self.vehicles[vehicle.kind].index(vehicle)
        del self.vehicles[vehicle.kind][row]
        self.states[vehicle.kind] = np.delete(self.states[vehicle.kind], row)

    def advance(self, steps: int, *, pause: bool) -> int | None:
        """Take steps, and return the key of a tile that some vehicle lacks, if any.

        A vehicle that lacks a tile holds still. With `pause` the whole world stops short instead, so
        that the result does not depend on when the tile comes.
        """
        fleet = self.states["car"], self.states["aircraft"], self.states["boat"]
        self.steps, missing = _advance(*fleet, self.surroundings(), self.steps, self.steps + steps, pause)
        return None if missing == NO_TILE else missing

    def reanchor(self, x: float, z: float) -> None:
        """Move the frame's anchor to a point. Nothing moves or turns on the Earth.

        Vehicles that are left far behind fall asleep, and those that are near again wake as they were.
        """
        old, new = self.frame, Frame(**self.frame.to_position(x, z)._asdict())
        for vehicle in [vehicle for fleet in self.vehicles.values() for vehicle in fleet]:
            state = vehicle.state
            if math.hypot(state.x - x, state.z - z) > _SLEEP_DISTANCE:
                sleeper = _Sleeper(old, np.array([state], _RECORDS[vehicle.kind]).view(np.recarray))
                self.remove(vehicle)
                self.sleepers[vehicle] = sleeper
            else:
                _carry(vehicle, old, new)
        for vehicle, (frame, states) in list(self.sleepers.items()):
            position = frame.to_position(states[0].x, states[0].z)
            if math.hypot(*new.to_local(**position._asdict())) < _SLEEP_DISTANCE:
                del self.sleepers[vehicle]
                self._add(vehicle, states)
                _carry(vehicle, frame, new)
        shift = FrameShift.between(old, new, x, z)
        carry_waves(self.waves, x, z, shift)
        self.current = turn_clockwise(*self.current, shift.turn)
        self.wind = turn_clockwise(*self.wind, shift.turn)
        self.frame, self._middle = new, new.to_local(**self._terrain.middle._asdict())

    def _add(self, vehicle: Vehicle, state: Records) -> None:
        self.vehicles[vehicle.kind].append(vehicle)
        states = np.zeros(len(self.vehicles[vehicle.kind]), _RECORDS[vehicle.kind]).view(np.recarray)
        states[:-1], states[-1:] = self.states[vehicle.kind], state
        self.states[vehicle.kind] = states

    def surroundings(self) -> Surroundings:
        ground = Ground(self._terrain.atlas.arrays, self.frame.cell_fit, self._terrain.edges)
        return Surroundings(ground, self.waves, self.current, self.wind, self._middle)


def _carry(vehicle: Vehicle, old: Frame, new: Frame) -> None:
    state = vehicle.state
    shift = FrameShift.between(old, new, state.x, state.z)
    state.x, state.z, state.heading = shift.x, shift.z, wrap_angle(state.heading + shift.turn)
    state.vx, state.vz = turn_clockwise(state.vx, state.vz, shift.turn)
    if vehicle.kind == "aircraft":
        set_attitude(state, from_angles(state.heading, state.pitch, state.roll))


@kernel
def _check_tiles(states: Records, ground: Ground, dt: float) -> int:
    """Mark the vehicles that could touch a tile that is not resident. Solvers thus never meet one."""
    missing = NO_TILE
    for i in range(len(states)):
        state = states[i]
        # A wing's half span is less than the fuselage's length.
        key = missing_tile(
            ground, state.x, state.z, state.spec.length + 2 * math.hypot(state.vx, state.vz) * dt
        )
        state.waiting = key != NO_TILE
        missing = max(missing, key)
    return missing


@kernel
def _advance(
    cars: Records, planes: Records, boats: Records, around: Surroundings, first: int, last: int, pause: bool
) -> tuple[int, int]:
    dt, ground, missing = 1.0 / STEPS_PER_SECOND, around.ground, NO_TILE
    for step in range(first, last):
        missing = max(
            _check_tiles(cars, ground, dt), _check_tiles(planes, ground, dt), _check_tiles(boats, ground, dt)
        )
        if pause and missing != NO_TILE:
            return step, missing
        for i in range(len(cars)):
            if not cars[i].waiting:
                step_car(cars[i], around, dt)
        for i in range(len(planes)):
            if not planes[i].waiting:
                step_airplane(planes[i], around, dt)
        for i in range(len(boats)):
            if not boats[i].waiting:
                step_boat(boats[i], around, step * dt, dt)
    return last, missing
