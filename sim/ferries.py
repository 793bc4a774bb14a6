"""Ambient vessels, which shuttle along mapped routes until someone takes the helm."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sim.core import WorldCore
from sim.kinds.boat.solver import can_float
from sim.kinds.boat.specs import BoatSpec
from sim.kinds.bodies import Body
from sim.specs import Design
from terrain.arrays import Floats, closest_on_segments, distances_along, lengths
from terrain.geodesy.frame import Frame

# In metres from the player: where ferries appear, where they vanish, and how near one may appear later on.
RADIUS, _VANISHING, _OUT_OF_MIND = 4000.0, 6000.0, 1500.0
# A route that runs this many metres from a ferry's own position is the same one.
_SAME_ROUTE = 80.0
_CRUISING_SHARE = 0.75
# In m/s: coming alongside, and going astern.
_DOCKING_SPEED, _ASTERN_SPEED = 0.6, 2.0
# In seconds: at a terminal, and held up by the shore or by a boat before it takes that for the end.
_DWELL, _PATIENCE, _GIVING_UP = 60.0, 6.0, 180.0
# It steers for a point this many of its lengths on, and turns only with these metres to spare.
_LOOK_AHEAD, _TURNING_ROOM = 1.2, 20.0
# One that is wedged so many times in a row is replaced.
_MOST_WEDGINGS = 4


class FerryRoute(NamedTuple):
    positions: Floats
    """Rows of (latitude, longitude)."""
    carries_cars: bool


class Course:
    """A line in a frame, measured in metres from its start."""

    def __init__(self, positions: Floats, frame: Frame) -> None:
        self.positions, self.frame = positions, frame
        self._points = np.column_stack(frame.to_locals(*positions.T.copy()))
        self._along = distances_along(self._points)
        self.length = float(self._along[-1])

    def at(self, along: float) -> tuple[float, float]:
        x, z = (float(np.interp(along, self._along, values)) for values in self._points.T)
        return x, z

    def nearest(self, x: float, z: float) -> tuple[float, float]:
        """How far along the nearest spot is, and how far off."""
        spots = closest_on_segments(np.array([x, z]), self._points[:-1], self._points[1:])
        best = lengths(spots - (x, z)).argmin()
        along = self._along[best] + lengths(spots[best] - self._points[best])
        return float(along), math.dist(spots[best], (x, z))


@dataclass
class Voyage:
    track: Course
    since: float
    """The time at which it moored, or when under way, at which it last made way."""
    is_moored: bool = False
    is_astern: bool = False
    """It goes stern first until there is room to turn, if need be all the way."""
    turns_after: float = 0.0
    """Metres along the track."""
    wedgings: int = 0


class Departure(NamedTuple):
    track: Course
    along: float
    design: Design
    spec: BoatSpec


class Ferries:
    """A ferry is a boat of the world that is `on_route`. The hull solver leaves those to their follower."""

    def __init__(self, world: WorldCore, types: Mapping[bool, tuple[Design, BoatSpec]]) -> None:
        """`types` go by whether a route carries cars."""
        self.voyages: dict[Body, Voyage] = {}
        self.world = world
        self._types = types

    def steer(self) -> None:
        world = self.world
        self.voyages = {
            boat: voyage
            for boat, voyage in self.voyages.items()
            if world.bodies.get(boat.id) is boat and boat.state.on_route
        }
        for boat, voyage in self.voyages.items():
            if world.is_awake(boat):
                if voyage.track.frame is not world.frame:
                    voyage.track = Course(voyage.track.positions, world.frame)
                self._steer(boat, voyage)

    def lost(self, x: float, z: float) -> list[Body]:
        """Those that are wedged for good, or far from the player."""
        return [
            boat
            for boat, voyage in self.voyages.items()
            if voyage.wedgings >= _MOST_WEDGINGS
            or not self.world.is_awake(boat)
            or math.dist((boat.state.x, boat.state.z), (x, z)) > _VANISHING
        ]

    def starts(
        self, routes: Sequence[FerryRoute], x: float, z: float, seed: Sequence[int], is_fresh: bool
    ) -> list[Departure]:
        """A spot near (x, z), and a direction, on each route that has no ferry."""
        rng, starts = np.random.default_rng(seed), []
        for route in routes:
            track = Course(route.positions[:: rng.choice((1, -1))], self.world.frame)
            if all(track.nearest(boat.state.x, boat.state.z)[1] > _SAME_ROUTE for boat in self.voyages):
                middle = track.nearest(x, z)[0]
                along = rng.uniform(max(middle - RADIUS, 0.0), min(middle + RADIUS, track.length))
                if _OUT_OF_MIND * (not is_fresh) < math.dist(track.at(along), (x, z)) < RADIUS:
                    starts.append(Departure(track, along, *self._types[route.carries_cars]))
        return starts

    def launch(self, start: Departure) -> None:
        """If there is room. The tiles there must be resident."""
        (x, z), (aim_x, aim_z) = start.track.at(start.along), start.track.at(start.along + start.spec.length)
        world, heading = self.world, math.atan2(aim_x - x, z - aim_z)
        if can_float(start.spec, world.context(), x, z, heading):
            boat = world.spawn(
                start.spec, (x, 0.0, z), heading, body_id=world.new_id("ferry"), design=start.design
            )
            boat.state.on_route = True
            self.voyages[boat] = voyage = Voyage(start.track, since=world.time)
            self._steer(boat, voyage)

    def _steer(self, boat: Body, voyage: Voyage) -> None:
        state, spec, now = boat.state, boat.state.spec, self.world.time
        if voyage.is_moored and now - voyage.since > _DWELL:
            voyage.track = Course(voyage.track.positions[::-1], voyage.track.frame)
            voyage.is_moored, voyage.is_astern = False, not voyage.is_astern
            voyage.since, voyage.turns_after = now, 0.0
        along = voyage.track.nearest(state.x, state.z)[0]
        remaining = voyage.track.length - along - spec.length / 2
        if not voyage.is_moored:
            self._decide(boat, voyage, along, remaining)
        braking = math.sqrt(
            spec.thrust / spec.mass * spec.astern_share * max(remaining - spec.length / 2, 0.0)
        )
        fastest = _ASTERN_SPEED if voyage.is_astern else _CRUISING_SHARE * spec.top_speed
        state.aim_x, state.aim_z = voyage.track.at(along + _LOOK_AHEAD * spec.length)
        state.aim_speed = (
            min(fastest, _DOCKING_SPEED + braking) * (-1) ** voyage.is_astern * (not voyage.is_moored)
        )

    def _decide(self, boat: Body, voyage: Voyage, along: float, remaining: float) -> None:
        state, now = boat.state, self.world.time
        if state.waiting or not (state.held_up or state.yielding):
            voyage.since = now
        is_stuck = now - voyage.since > (_GIVING_UP if state.yielding else _PATIENCE)
        voyage.wedgings *= abs(state.headway) < 2 * _DOCKING_SPEED
        if is_stuck and state.off_course:
            voyage.is_astern, voyage.since = not voyage.is_astern, now
            voyage.turns_after = along + state.spec.length
            voyage.wedgings += 1
        elif is_stuck or remaining < 0:
            voyage.is_moored, voyage.since = True, now
        elif voyage.is_astern and along > voyage.turns_after and remaining > 3 * state.spec.length:
            voyage.is_astern = not self._has_room_to_turn(boat)
            voyage.turns_after = along + state.spec.length / 8

    def _has_room_to_turn(self, boat: Body) -> bool:
        """With room to stop in, too."""
        state, around = boat.state, self.world.context(boat)
        longer = boat.spec.model_copy(update={"length": boat.spec.length + _TURNING_ROOM, "bow_length": 0.0})
        headings = np.linspace(0, math.pi, 8, endpoint=False).tolist()
        return isinstance(longer, BoatSpec) and all(
            can_float(longer, around, state.x, state.z, x) for x in headings
        )
