"""What every world is made of: bodies in one floating frame, stepped at a fixed rate."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from sim.kinds.aircraft.airframe import set_attitude
from sim.kinds.aircraft.solver import set_down_aircraft, trim_aircraft
from sim.kinds.aircraft.specs import MOST_HIT_BOXES
from sim.kinds.boat.solver import set_down_boat
from sim.kinds.car.solver import set_down_car
from sim.kinds.walker.solver import set_down_walker
from sim.physics.body import STEPS_PER_SECOND, StepContext, wrap_angle
from sim.physics.broadphase import LARGEST_RADIUS, Broadphase
from sim.physics.decks import Decks
from sim.physics.rotation import Vector, from_angles
from sim.pool import CONTROLS, KINDS, Body, BodySpec, Pool
from sim.specs import Design
from sim.stepping import Bodies, Group, advance, build_broadphase
from sim.traffic.ambient import Traffic
from sim.weapons.system import WeaponSystem
from terrain.arrays import Floats
from terrain.geodesy.frame import FRAME_RADIUS, Frame, FrameShift, Position, metre_cells, turn_clockwise
from terrain.sampling.colliders import NO_COLLIDERS
from terrain.sampling.resident_tiles import NO_TILE, ResidentTiles
from terrain.sampling.sampler import Ground
from terrain.sampling.traffic_tile import LONGEST_CAR
from water.waves import WaveSpec, carry_waves, wave_train

# A body this far from a new anchor sleeps, well before the frame stops being true for it.
_SLEEP_DISTANCE = FRAME_RADIUS / 2
# What lies this far from the anchor is visited in a frame of its own.
_VISIT_DISTANCE = 0.8 * _SLEEP_DISTANCE
_METRE_CELLS = metre_cells()


class Terrain(NamedTuple):
    """The place that a world stands on. Its owner adds tiles to the atlas between steps."""

    resident: ResidentTiles
    edges: Floats
    """See `Ground.edges`."""
    middle: Position
    has_currents: bool = False


class WorldCore:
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
        self.bodies: dict[str, Body] = {}
        self.pools = {kind: Pool(kind, frame) for kind in CONTROLS}
        """Of the bodies that are awake."""
        self.traffic = Traffic(frame)
        self.overlay: Decks | None = None
        self.colliders = NO_COLLIDERS
        """In its frame. Its owner renews them when that has changed."""
        self.practice = WeaponSystem()
        self.boat_rule: Callable[[Body], bool] | None = None
        """A host's own rule for where a boat may be. It is asked after each step."""
        self.resident = terrain.resident
        self._terrain = terrain
        self._middle = frame.to_local(**terrain.middle._asdict())
        self._boxes = Broadphase.with_room_for(0, 0.6 * LONGEST_CAR)
        self.named = Counter[str]()
        """How many ids of each kind have been given out."""
        self.reach = _SLEEP_DISTANCE
        """What lies farther from the anchor sleeps."""

    @property
    def time(self) -> float:
        return self.steps / STEPS_PER_SECOND

    @property
    def ground(self) -> Ground:
        ground = Ground(
            self.resident.arrays,
            _METRE_CELLS if self.resident.arrays.host.is_present else self.frame.cell_fit,
            self._terrain.edges,
            self._terrain.has_currents,
            self.colliders,
        )
        return ground._replace(slabs=self.overlay.slabs_in(self.frame)) if self.overlay else ground

    @property
    def records(self) -> Bodies:
        """Of those that are awake."""
        return Bodies(*(pool.states for pool in self.pools.values()))

    def new_id(self, kind: str) -> str:
        self.named[kind] += 1
        return f"{kind}-{self.named[kind]}"

    def spawn(
        self,
        spec: BodySpec,
        position: Vector,
        heading: float,
        airspeed: float | None = None,
        *,
        body_id: str | None = None,
        design: Design | None = None,
        color: str | None = None,
        scale: float = 1.0,
    ) -> Body:
        """Add a body whose tiles are resident. See `place`."""
        body = Body(body_id or self.new_id(KINDS[type(spec)]), spec, design, color)
        body.scale = scale
        self.admit(body, self.pools[body.kind])
        self.place(body, position, heading, airspeed)
        return body

    def admit(self, body: Body, pool: Pool) -> None:
        """With a blank record."""
        self.bodies[body.id] = body
        pool.add(body)
        radius = min(0.51 * math.hypot(body.spec.length, body.spec.breadth), LARGEST_RADIUS)
        self._boxes = self._boxes._replace(radius=max(self._boxes.radius, radius))

    def place(self, body: Body, position: Vector, heading: float, airspeed: float | None = None) -> None:
        """Start a body afresh: at rest on what is under it, or given an airspeed, in trimmed flight.

        An engine that has failed stays so.
        """
        if not self.is_awake(body):
            self.pools[body.kind].add(body)
        failed = body.state.engines["failed"].copy() if body.kind == "aircraft" else False
        body.pool.states[body.row] = 0
        state = body.state
        state.x, state.y, state.z = position
        state.heading = wrap_angle(float(heading))
        body.write_figures()
        if body.kind == "aircraft":
            state.engines["failed"] = failed
        body.set_controls(CONTROLS[body.kind]())
        if body.kind == "car":
            set_down_car(state, self.ground)
        elif body.kind == "walker":
            set_down_walker(state, self.ground)
        elif body.kind == "boat":
            set_down_boat(state, self.unfiled_surroundings(), self.time)
        elif airspeed is None:
            body.control(engine=False, gear=True, brake=True)
            set_down_aircraft(state, self.ground)
        else:
            trim_aircraft(state, self.unfiled_surroundings(), self.time, float(airspeed))
            power = getattr(body.spec, "start_power", None)
            body.control(
                power=float(state.controls.power) if power is None else power, gear=bool(state.gear_position)
            )

    def remove(self, body: Body) -> None:
        del self.bodies[body.id]
        body.pool.remove(body)
        if body is self.practice.shooter:
            self.practice.begin(None, None)

    def is_awake(self, body: Body) -> bool:
        return body.pool is self.pools[body.kind]

    def sleep_distant(self) -> None:
        """Put to sleep what has gone too far from the anchor by itself."""
        for kind, pool in self.pools.items():
            rows = np.flatnonzero(np.hypot(pool.states["x"], pool.states["z"]) > self.reach)
            for body in [pool.bodies[row] for row in rows]:
                Pool(kind, self.frame).add(body)

    def advance(self, steps: int, *, pause: bool) -> int | None:
        """Take steps, and return the key of a tile that some body lacks, if any.

        A body that lacks a tile holds still. With `pause` the whole world stops short instead, so
        that the result does not depend on when the tile comes.
        """
        if self.boat_rule is None:
            return self._advance(steps, pause)
        for _ in range(steps):
            boats = self.pools["boat"]
            before = boats.states[["x", "z", "heading"]].tolist()
            missing = self._advance(1, pause)
            for boat, pose in zip(boats.bodies, before, strict=True):
                _hold_back(boat, pose, self.boat_rule)
            if pause and missing is not None:
                return missing
        return missing if steps else None

    def _advance(self, steps: int, pause: bool) -> int | None:
        shooter, gallery = self.practice.shooter, self.practice.gallery
        gallery.tally["shooter"] = shooter.row if shooter and self.is_awake(shooter) else -1
        bodies = self.records
        self.steps, missing = advance(
            bodies,
            Group.of_all(bodies),
            self.traffic.roads,
            gallery,
            self.unfiled_surroundings(),
            (self.steps, self.steps + steps),
            pause,
        )
        return None if missing == NO_TILE else missing

    def surroundings(self, without: Body | None = None) -> StepContext:
        """With a box about everything as it stands now."""
        around = self.unfiled_surroundings()
        build_broadphase(self.records, Group.of_all(self.records), self.traffic.roads, around.boxes, True)
        if without and self.is_awake(without):
            records = around.boxes.records
            records["top"][records["owner"] == without.state.box] = -math.inf
        return around

    def reanchor(self, x: float, z: float) -> None:
        """Move the frame's anchor to a point. Nothing moves or turns on the Earth.

        Bodies that are left far behind fall asleep, and those that are near again wake as they were.
        """
        self._move(Frame(**self.frame.to_position(x, z)._asdict()), x, z)

    def move_to(self, frame: Frame) -> None:
        """`reanchor`, to a frame that may lie anywhere."""
        self._move(frame, *self.frame.to_local(**frame.anchor._asdict()))

    def _move(self, new: Frame, x: float, z: float) -> None:
        old = self.frame
        shift = FrameShift.between(old, new, x, z)
        carry_waves(self.waves, x, z, shift)
        self.current = turn_clockwise(*self.current, shift.turn)
        self.wind = turn_clockwise(*self.wind, shift.turn)
        self._change_frame(new)
        self.practice.carry(old, new)
        self.traffic.use(self.traffic.tiles, new)

    @contextmanager
    def visiting(self, position: Position) -> Iterator[None]:
        """Make the frame good at a point, however far off, for as long as it takes to put things there."""
        home, traffic, colliders = self.frame, self.traffic, self.colliders
        if math.hypot(*home.to_local(**position._asdict())) < _VISIT_DISTANCE:
            yield
            return
        self._change_frame(Frame(**position._asdict()))
        self.traffic = Traffic(self.frame)
        try:
            yield
        finally:
            self._change_frame(home)
            self.traffic, self.colliders = traffic, colliders

    def _change_frame(self, frame: Frame) -> None:
        self.frame, self._middle = frame, frame.to_local(**self._terrain.middle._asdict())
        self.pools, self.colliders = {kind: Pool(kind, frame) for kind in CONTROLS}, NO_COLLIDERS
        for body in self.bodies.values():
            old, state = body.frame, body.state
            position = old.to_position(state.x, state.z)
            if math.hypot(*frame.to_local(**position._asdict())) < self.reach:
                self.pools[body.kind].add(body)
                _carry(body, old, frame)

    def unfiled_surroundings(self) -> StepContext:
        """With room for every box, for a caller that files them itself or needs none."""
        count = (
            len(self.bodies)
            + MOST_HIT_BOXES * len(self.pools["aircraft"].bodies)
            + len(self.traffic.roads.cars)
        )
        if count > len(self._boxes.records):
            self._boxes = Broadphase.with_room_for(2 * count, self._boxes.radius)
        return StepContext(self.ground, self._boxes, self.waves, self.current, self.wind, self._middle)


def _hold_back(boat: Body, before: Vector, can_occupy: Callable[[Body], bool]) -> None:
    """One that was where it may not be is free to go on."""
    state = boat.state
    after = state.x, state.z, state.heading
    if after != before and not can_occupy(boat):
        state.x, state.z, state.heading = before
        if can_occupy(boat):
            state.vx = state.vz = state.yaw_rate = 0.0
            state.held_up = True
        else:
            state.x, state.z, state.heading = after


def _carry(body: Body, old: Frame, new: Frame) -> None:
    state = body.state
    shift = FrameShift.between(old, new, state.x, state.z)
    state.x, state.z, state.heading = shift.x, shift.z, wrap_angle(state.heading + shift.turn)
    state.vx, state.vz = turn_clockwise(state.vx, state.vz, shift.turn)
    if body.kind == "aircraft":
        set_attitude(state, from_angles(state.heading, state.pitch, state.roll))
    elif body.kind == "boat":
        state.aim_x, state.aim_z = new.to_local(**old.to_position(state.aim_x, state.aim_z)._asdict())
    elif body.kind == "walker":
        # Its errand plans the way again.
        state.waypoints = 0
