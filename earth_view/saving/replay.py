"""Playing a recording back."""

import logging
import math
from collections import deque

import numpy as np

from earth_view.saving.keyframes import follow, has_strayed
from earth_view.saving.recording import (
    Arrival,
    Event,
    Input,
    Keyframe,
    Lateness,
    Recording,
    Stamping,
    StateChange,
    state_checksum,
)
from earth_view.saving.snapshot import load_view
from earth_view.stamps.solids import SOLID
from earth_view.worlds.allowance import check_adoption
from earth_view.worlds.commands.steering import SetConditions, SetControls
from earth_view.worlds.players import HOST
from earth_view.worlds.replay_hooks import InputKind, ReplayHooks, Source
from earth_view.worlds.world import EarthWorld
from sim.parsing import parse
from sim.physics.body import STEPS_PER_SECOND
from terrain.errors import EarthViewError, InvalidInputError

log = logging.getLogger(__name__)

# In degrees: about ten metres.
_JUMP = 1e-4


class Replay(ReplayHooks):
    """It ends with the recording, or when anyone else changes the view, which then goes on from there.

    It repeats the inputs. Once those have led elsewhere than the keyframes, it follows the keyframes.
    """

    is_playing = True

    @property
    def state(self) -> str:
        return "replaying"

    def __init__(self, recording: Recording, world: EarthWorld) -> None:
        """This changes nothing yet, and its caller needs no lock."""
        steps, first = [event.step for event in recording.events], recording.events[0]
        self._last = round(recording.seconds * STEPS_PER_SECOND)
        if (
            not isinstance(first, StateChange)
            or steps != sorted(steps)
            or first.step
            or steps[-1] > self._last
        ):
            raise InvalidInputError(
                "events: should begin with a snapshot, and be in the order of their steps"
            )
        self._world, self._steps = world, 0
        self._ending, self._has_totals = recording.ending, recording.ending_has_totals
        self._events = deque(x for x in recording.events[1:] if not isinstance(x, Lateness))
        self._late = {(x.step, x.source) for x in recording.events if isinstance(x, Lateness)}
        self._solids = np.zeros(0, SOLID)
        self._is_applying = self._has_strayed = False
        self._between: tuple[Keyframe, Keyframe] | None = None
        self._opening = self._load(first)
        if not world.is_manual:
            world.place_data.build_tiles("ground", recording.ground_tiles)
            world.place_data.build_tiles("traffic", recording.traffic_tiles)

    def start(self) -> None:
        self._world.adopt(self._opening)
        self._world.use_hooks(self)
        self._world.streamer.use_solids(self._solids, self._world)
        self.settle()

    def note_change(self) -> None:
        self._stop()

    def note_input(self, kind: InputKind, body: str | None, changes: dict[str, object]) -> None:
        if not self._is_applying:
            self._stop()

    def was_late(self, source: Source) -> bool:
        return (self._steps, source) in self._late

    def begin_run(self, steps: int) -> int:
        return min(steps, (self._events[0].step if self._events else self._last) - self._steps)

    def end_run(self, steps: int) -> None:
        self._steps += steps
        if self._between and steps:
            (before, after), world = self._between, self._world
            self._has_strayed |= self._steps == after.step and has_strayed(world, after.poses)
            if self._has_strayed:
                span = after.step - before.step
                share = (self._steps - before.step) / span
                follow(world, before.poses, after.poses, span / STEPS_PER_SECOND, share)

    def settle(self) -> None:
        self._is_applying = True
        try:
            while self._events and self._events[0].step == self._steps:
                self._apply(self._events.popleft())
        except EarthViewError as error:
            log.warning("A replay has stopped after %g s: %s", self._steps / STEPS_PER_SECOND, error)
            self._stop()
            return
        finally:
            self._is_applying = False
        if self._steps == self._last:
            if state_checksum(self._world, self._has_totals) != self._ending:
                log.warning(
                    "A replay has not repeated its run exactly: the machine, release, packs or map differ"
                )
            self._stop()

    def _apply(self, event: Event) -> None:
        world = self._world
        if isinstance(event, StateChange):
            loaded = self._load(event)
            loaded.spare, old, new = world.spare, world.players[HOST], loaded.players[HOST]
            has_jumped = old.person is not None and math.dist(old.position, new.position) > _JUMP
            world.adopt(loaded, is_cut=has_jumped or loaded.steps != world.steps)
            world.streamer.use_solids(self._solids, world)
        elif isinstance(event, Arrival):
            world.streamer.feed.take(event.tiles)
        elif isinstance(event, Stamping):
            self._solids = event.applied_to(self._solids)
            world.streamer.use_solids(self._solids, world)
        elif isinstance(event, Keyframe):
            following = next((x for x in self._events if isinstance(x, Keyframe | StateChange)), None)
            self._between = (event, following) if isinstance(following, Keyframe) else None
        elif isinstance(event, Input):
            self._obey(event)

    def _obey(self, event: Input) -> None:
        world = self._world
        if event.kind == "conditions":
            SetConditions.of(event.changes).run(world, world.players[HOST])
        elif event.kind == "missile":
            world.weapons.order_missile(world.weapons.shooter)
        elif body := world.bodies.get(event.body or ""):
            SetControls(changes=parse(body.kind.controls, event.changes, stored=True)).apply(world, body)

    def _load(self, change: StateChange) -> EarthWorld:
        loaded = load_view(change.snapshot, self._world, change.tiles)
        check_adoption(self._world.commons, loaded.commons)
        loaded.streamer.waits = change.tiles is None
        return loaded

    def _stop(self) -> None:
        self._world.use_hooks(ReplayHooks())
