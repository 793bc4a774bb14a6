"""What every world is made of: bodies in one floating frame, a stepper, and the systems that it has."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from sim.conditions import CALM, Conditions
from sim.convoys import CONVOY, MOST_PIECES, convoy_pool
from sim.kinds.bodies import Body, Pool
from sim.kinds.kind import Kind
from sim.kinds.registry import KINDS, kind_of
from sim.physics.body import STEPS_PER_SECOND, UPKEEP_STEPS, StepContext, whole_steps, wrap_angle
from sim.physics.broadphase import LARGEST_RADIUS, NO_BOX, Broadphase
from sim.physics.decks import Decks
from sim.physics.rotation import Vector
from sim.piloting import Pilot
from sim.specs import Design, Spec
from sim.stepping.islands import CompiledSystems
from sim.stepping.loop import build_broadphase
from sim.stepping.stepper import Stepper, pool_table
from sim.traffic.ambient import Traffic
from sim.weapons.system import WeaponSystem
from terrain.arrays import Floats, Records
from terrain.geodesy.frame import FRAME_RADIUS, Frame, FrameShift, Position, metre_cells, turn_clockwise
from terrain.sampling.colliders import NO_COLLIDERS
from terrain.sampling.resident_tiles import ResidentTiles
from terrain.sampling.sampler import Ground
from terrain.sampling.traffic_tile import LONGEST_CAR
from water.waves import carry_waves, wave_train

# A body this far from a new anchor sleeps, well before the frame stops being true for it.
_SLEEP_DISTANCE = FRAME_RADIUS / 2
# What lies this far from the anchor is visited in a frame of its own.
_VISIT_DISTANCE = 0.8 * _SLEEP_DISTANCE
_METRE_CELLS = metre_cells()


class Terrain(NamedTuple):
    """The place that a world stands on. Its owner adds resident tiles between steps."""

    resident: ResidentTiles
    edges: Floats
    """See `Ground.edges`."""
    middle: Position
    has_currents: bool = False


class System(NamedTuple):
    """Work that is done in Python on fixed steps, and so however a caller divides its time."""

    update: Callable[[Any], object]
    """It is given the world."""
    is_on: Callable[[Any], object] = lambda _: True
    period: int = UPKEEP_STEPS
    is_early: bool = False
    """It comes before the step after its time, and so can refuse that."""


class WorldCore:
    def __init__(
        self,
        frame: Frame,
        terrain: Terrain,
        conditions: Conditions = CALM,
        systems: Sequence[System] = (),
        stepper: Stepper | None = None,
    ) -> None:
        self.frame = frame
        self.systems = systems
        self.stepper = stepper or Stepper()
        self.spare = 0.0
        """The part of a step that carries over."""
        self.conditions = conditions
        """As they were given. `waves`, `current` and `wind` turn with the frame."""
        self.reset_conditions()
        self.bodies: dict[str, Body] = {}
        self.pilots: dict[Body, Pilot] = {}
        """Of the bodies whose autopilot is engaged."""
        self.pools: dict[str, Pool] = {}
        """Of the bodies that are awake, by kind."""
        self.revision = 0
        """It rises whenever bodies may have changed rows."""
        self._new_pools()
        self._box_count = 0
        self._table: tuple[object, Records] = None, None
        self.convoys: Records = np.zeros(0, CONVOY)
        """In its frame. Their boxes follow those of the bodies."""
        self.traffic = Traffic(frame)
        self.decks: Decks | None = None
        self.colliders = NO_COLLIDERS
        """In its frame. Its owner renews them when that has changed."""
        self.weapons = WeaponSystem()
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
    def steps(self) -> int:
        return self.stepper.steps

    @property
    def time(self) -> float:
        return self.steps / STEPS_PER_SECOND

    @property
    def ground(self) -> Ground:
        arrays, terrain = self.resident.arrays, self._terrain
        fit = _METRE_CELLS if arrays.host.is_present else self.frame.cell_fit
        ground = Ground(arrays, fit, terrain.edges, terrain.has_currents, self.colliders)
        return ground._replace(slabs=self.decks.slabs_in(self.frame)) if self.decks else ground

    def reset_conditions(self) -> None:
        water = self.conditions.water
        self.waves, self.current, self.wind = wave_train(water.waves), water.current, self.conditions.wind

    def new_id(self, kind: str) -> str:
        self.named[kind] += 1
        return f"{kind}-{self.named[kind]}"

    def spawn(
        self,
        spec: Spec,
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
        kind = kind_of(spec)
        body = Body(body_id or self.new_id(kind.name), kind, spec, design, color)
        body.scale = scale
        self.admit(body, self.pool_of(kind))
        self.place(body, position, heading, airspeed)
        body.is_right_hand_drive = body.design.can_change_sides and self.keeps_left_at(body.position)
        return body

    def keeps_left_at(self, position: Position) -> bool:
        """Whether traffic keeps left there. Only a world on the Earth can tell."""
        return False

    def pool_of(self, kind: Kind) -> Pool:
        if kind.name not in self.pools:
            self.pools[kind.name] = Pool(kind, self.frame)
        return self.pools[kind.name]

    def admit(self, body: Body, pool: Pool) -> None:
        """With a blank record."""
        self.bodies[body.id] = body
        pool.add(body)
        self.revision, self._box_count = self.revision + 1, self._box_count + len(body.spec.outline)
        radius = min(0.51 * math.hypot(body.spec.length, body.spec.breadth), LARGEST_RADIUS)
        self._boxes = self._boxes._replace(radius=max(self._boxes.radius, radius))

    def place(self, body: Body, position: Vector, heading: float, airspeed: float | None = None) -> None:
        """Start a body afresh: at rest on what is under it, or given an airspeed, in trimmed flight."""
        self.take_over(body)
        if not self.is_awake(body):
            self.pool_of(body.kind).add(body)
            self.revision += 1
        old, body.pool.states[body.row] = body.state.copy(), 0
        state = body.state
        (state.x, state.y, state.z), state.heading, state.box = position, wrap_angle(float(heading)), NO_BOX
        body.build()
        body.kind.renew(body, old)
        body.set_controls(body.kind.controls())
        body.kind.start(body, self.bare_context(), self.time, airspeed)

    def take_over(self, body: Body) -> None:
        """Disengage a body's autopilot, if it has one."""
        if pilot := self.pilots.pop(body, None):
            pilot.release(body)

    def remove(self, body: Body) -> None:
        self._forget(body)
        body.pool.remove(body)

    def hand_over(self, body: Body, other: "WorldCore") -> None:
        """Give a body to another world, where it sleeps in the frame that it has now."""
        state, controls = body.state.copy(), body.given_controls
        self._forget(body)
        other.admit(body, Pool(body.kind, body.frame))
        # An autopilot that lets go changes them.
        body.pool.states[body.row], body.given_controls = state, controls

    def wake(self, body: Body) -> None:
        """Unless it is too far from the anchor."""
        if not self.is_awake(body) and self.distance_to(body.position) < self.reach:
            old = body.frame
            self.pool_of(body.kind).add(body)
            _carry(body, old, self.frame)
            self.revision += 1

    def distance_to(self, position: Position) -> float:
        """From the anchor, in the frame's metres."""
        return math.hypot(*self.frame.to_local(**position._asdict()))

    def _forget(self, body: Body) -> None:
        self.take_over(body)
        del self.bodies[body.id]
        self.revision, self._box_count = self.revision + 1, self._box_count - len(body.spec.outline)
        if body is self.weapons.shooter:
            self.weapons.begin(None)

    def is_awake(self, body: Body) -> bool:
        return body.pool is self.pools.get(body.kind.name)

    def sleep_distant(self) -> None:
        """Put to sleep what has gone too far from the anchor by itself."""
        for pool in self.pools.values():
            rows = np.flatnonzero(np.hypot(pool.states["x"], pool.states["z"]) > self.reach)
            for body in [pool.bodies[row] for row in rows]:
                Pool(pool.kind, self.frame).add(body)
                self.revision += 1

    def run(self, seconds: float, check: Callable[[], None] = lambda: None) -> None:
        """Step the bodies and the systems. `check` is called now and then, and ends the run by raising."""
        check()
        steps, spare = whole_steps(self.spare, seconds)
        # After a failure, the clock stays where the world stopped.
        self.spare = 0.0
        self.run_steps(steps, check)
        self.spare = spare

    def run_steps(self, steps: int, check: Callable[[], None] = lambda: None) -> None:
        while steps:
            steps -= self._run_until_due(steps)
            if steps:
                check()

    def _run_until_due(self, most: int) -> int:
        first = self.steps
        # Most ticks of a real-time clock end before any is due, and then need not ask which are on.
        due = (x for x in self.systems if x.period - first % x.period < most or x.is_early)
        systems = [system for system in due if system.is_on(self)]
        for system in systems:
            if system.is_early and first % system.period == 0:
                system.update(self)
        steps = min([most, *(system.period - first % system.period for system in systems)])
        self._take_steps(steps)
        for system in self.systems:
            if not system.is_early and self.steps % system.period == 0 and system.is_on(self):
                system.update(self)
        return steps

    def _take_steps(self, steps: int) -> None:
        """Each kind of world has its own way to the ground that it lacks."""
        raise NotImplementedError

    def advance(self, steps: int, *, pause: bool) -> list[int]:
        """Take steps without Python's systems, and return the keys of the tiles that some body lacks.

        A body that lacks a tile holds still. With `pause` the whole world stops short instead, so
        that the result does not depend on when the tile comes.
        """
        if self.boat_rule is None or not steps:
            return self._advance(steps, pause)
        boats = [body for pool in self.pools.values() if pool.kind.medium == "water" for body in pool.bodies]
        for _ in range(steps):
            before = [((x.state.x, x.state.z, x.state.heading), x.state.odometer) for x in boats]
            missing = self._advance(1, pause)
            for boat, (pose, odometer) in zip(boats, before, strict=True):
                _hold_back(boat, pose, odometer, self.boat_rule)
            if pause and missing:
                break
        return missing

    def _advance(self, steps: int, pause: bool) -> list[int]:
        around, shooter = self.bare_context(), self.weapons.shooter
        shooters = self.weapons.state_of(shooter if shooter and self.is_awake(shooter) else None)
        address = shooters.ctypes.data if len(shooters) else 0
        self.traffic.avoid_stamps(self.colliders)
        systems = CompiledSystems(self.traffic.roads, self.weapons.projectiles, shooters, address)
        return self.stepper.advance(self._pool_table(around), systems, around, steps, pause)

    def _pool_table(self, around: StepContext) -> Records:
        key = self.revision, len(self.convoys) and self.convoys.ctypes.data, len(self.convoys)
        if self._table[0] != key:
            more = [convoy_pool(self.convoys, around)] if len(self.convoys) else []
            self._table = key, pool_table(self.pools.values(), around, more)
        return self._table[1]

    def context(self, without: Body | None = None) -> StepContext:
        """With a box about everything as it stands now."""
        around = self.bare_context()
        build_broadphase(self._pool_table(around), self.traffic.roads, around.boxes)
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
        self.weapons.carry(old, new)
        self.traffic.use(self.traffic.tiles, new)

    @contextmanager
    def visiting(self, position: Position) -> Iterator[None]:
        """Make the frame good at a point, however far off, for as long as it takes to put things there."""
        home, traffic, colliders = self.frame, self.traffic, self.colliders
        if self.distance_to(position) < _VISIT_DISTANCE:
            yield
            return
        self._change_frame(Frame(**position._asdict()))
        self.traffic, convoys, self.convoys = Traffic(self.frame), self.convoys, self.convoys[:0]
        try:
            yield
        finally:
            self._change_frame(home)
            self.traffic, self.colliders, self.convoys = traffic, colliders, convoys

    def _new_pools(self) -> None:
        self.pools = {name: Pool(kind, self.frame) for name, kind in KINDS.items()}
        self.revision += 1

    def _change_frame(self, frame: Frame) -> None:
        self.frame, self._middle = frame, frame.to_local(**self._terrain.middle._asdict())
        self.colliders = NO_COLLIDERS
        self._new_pools()
        for body in self.bodies.values():
            self.wake(body)

    def bare_context(self) -> StepContext:
        """With room for every box, for a caller that inserts them itself or needs none."""
        count = self._box_count + MOST_PIECES * len(self.convoys) + len(self.traffic.roads.cars)
        if count > len(self._boxes.records):
            self._boxes = Broadphase.with_room_for(2 * count, self._boxes.radius)
        return StepContext(self.ground, self._boxes, self.waves, self.current, self.wind, self._middle)


def _hold_back(boat: Body, before: Vector, odometer: float, can_occupy: Callable[[Body], bool]) -> None:
    """One that was where it may not be is free to go on."""
    state = boat.state
    after = state.x, state.z, state.heading
    if after != before and not can_occupy(boat):
        state.x, state.z, state.heading = before
        if can_occupy(boat):
            state.odometer = odometer
            boat.kind.hold_back(state)
        else:
            state.x, state.z, state.heading = after


def _carry(body: Body, old: Frame, new: Frame) -> None:
    state = body.state
    shift = FrameShift.between(old, new, state.x, state.z)
    state.x, state.z, state.heading = shift.x, shift.z, wrap_angle(state.heading + shift.turn)
    state.vx, state.vz = turn_clockwise(state.vx, state.vz, shift.turn)
    body.kind.carry(state, old, new)
