"""Recording a run: a snapshot, and then all that reached the view from outside, by the step.

Controls, conditions, missiles and arrivals are small events. Any other change is stored as a new snapshot,
since it may have searched the map for a while as the world ran on. Keyframes say what came of it all.
"""

import logging
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from earth_view.formats.envelope import checksum
from earth_view.models import Point
from earth_view.saving.bodies import Count
from earth_view.saving.keyframes import MOST_POSES, Poses, take_poses
from earth_view.saving.snapshot import Snapshot, save_view
from earth_view.saving.traffic import MOST_TILES, ManyTileKeys, TileKeys
from earth_view.stamps.collection import MOST_STAMPS
from earth_view.stamps.solids import SOLID
from earth_view.worlds.players import HOST
from earth_view.worlds.replay_hooks import InputKind, ReplayHooks, Source
from earth_view.worlds.world import EarthWorld
from sim.kinds.aircraft.specs import MOST_HIT_BOXES
from sim.physics.body import STEPS_PER_SECOND, UPKEEP_STEPS
from sim.schema import ANY, USUAL, Columns, Schema
from sim.specs import Model
from terrain.arrays import Records

log = logging.getLogger(__name__)

# Of JSON. A recording ends by itself once it is this large, so that the service can still take it back.
LARGEST_RECORDING = 48 * 2**20
_Row = Annotated[int, Field(ge=0, le=MOST_STAMPS * MOST_HIT_BOXES)]
_TOTALS = {"odometer", "energy", "contact_count", "scrapes_until", "touches_until"}
SOLIDS = Schema(
    {
        "latitude longitude right ahead half_length half_width": USUAL,
        "heading": ANY,
        "bottom top": (-2e4, 1e5),
    }
)


class _Event(Model):
    step: Count
    """Since the recording began."""


class StateChange(_Event):
    kind: Literal["snapshot"] = "snapshot"
    snapshot: Snapshot
    tiles: TileKeys | None
    """Those that were resident, unless the clock waited for what it needed."""


class Input(_Event):
    kind: InputKind
    body: str | None
    changes: dict[str, Any]


class Arrival(_Event):
    kind: Literal["tiles"] = "tiles"
    tiles: TileKeys


class Lateness(_Event):
    kind: Literal["late"] = "late"
    source: Source


class Stamping(_Event):
    kind: Literal["stamps"] = "stamps"
    removed: list[tuple[_Row, _Row]]
    """Ranges of the solids so far."""
    count: _Row
    solids: Columns
    """These are added at the end."""

    def applied_to(self, solids: Records) -> Records:
        stays, added = np.ones(len(solids), bool), np.zeros(self.count, SOLID)
        for start, end in self.removed:
            stays[start:end] = False
        SOLIDS.read(self.solids, added, "events.solids")
        return np.concatenate([solids[stays], added])


class Keyframe(_Event):
    kind: Literal["keyframe"] = "keyframe"
    poses: Annotated[Poses, Field(max_length=MOST_POSES)]


Event = Annotated[StateChange | Input | Arrival | Lateness | Stamping | Keyframe, Field(discriminator="kind")]


class Recording(Model):
    seconds: Annotated[float, Field(ge=0, le=1e9)]
    start: Point
    events: Annotated[list[Event], Field(min_length=1)]
    ground_tiles: ManyTileKeys
    traffic_tiles: ManyTileKeys
    """These two are built before a replay in real time begins."""
    ending: str
    """The checksum of the last state."""
    ending_has_totals: bool = True
    """Before version 3, that state had neither totals nor trips."""


class Recorder(ReplayHooks):
    def __init__(self, world: EarthWorld) -> None:
        self._world = world
        self._start = Point(**world.players[HOST].position._asdict())
        self._events: list[Event] = []
        self._steps = self._size = 0
        self._is_changed = True
        self._seat: tuple[str, object] | None = None
        self._solids: Records = None
        self._rows: list[bytes] = []
        """The solids in the order in which a replay has them."""
        self._ground_tiles: set[int] = set()
        self._traffic_tiles: set[int] = set()
        self._finished: Recording | None = None

    @property
    def state(self) -> str:
        return "full" if self._finished else "recording"

    def finish(self) -> Recording:
        """What has been recorded so far."""
        if self._finished:
            return self._finished
        self._catch_up()
        return Recording(
            seconds=self._steps / STEPS_PER_SECOND,
            start=self._start,
            events=[*self._events, self._keyframe()],
            ground_tiles=sorted(self._ground_tiles)[:MOST_TILES],
            traffic_tiles=sorted(self._traffic_tiles)[:MOST_TILES],
            ending=state_checksum(self._world),
        )

    def note_change(self) -> None:
        if not self._is_changed:
            self._add(self._keyframe())
        self._is_changed = True

    def note_input(self, kind: InputKind, body: str | None, changes: dict[str, Any]) -> None:
        if not self._is_changed:
            self._add(Input(step=self._steps, kind=kind, body=body, changes=changes))

    def note_lateness(self, source: Source) -> None:
        if not self._is_changed:
            self._add(Lateness(step=self._steps, source=source))

    def begin_run(self, steps: int) -> int:
        self._catch_up()
        if self._size > LARGEST_RECORDING * self._world.commons.allowance.share and not self._finished:
            self._finished = self.finish()
            log.warning("A recording is full after %g s, and takes in no more", self._finished.seconds)
        return steps

    def note_arrivals(self, tiles: list[int]) -> None:
        if tiles and not self._world.streamer.waits:
            self._add(Arrival(step=self._steps, tiles=tiles))
        self._note_stamps()
        self._ground_tiles.update(self._world.resident)
        self._traffic_tiles.update(self._world.traffic.tiles)

    def end_run(self, steps: int) -> None:
        self._steps += steps
        if self._world.steps % UPKEEP_STEPS == 0:
            self._add(self._keyframe())

    def settle(self) -> None:
        # Under other solvers, a walk to a seat might end at another time, or never.
        self._is_changed |= self._seat != self._players_seat()

    def _players_seat(self) -> tuple[str, object] | None:
        player = self._world.players[HOST].person
        return (player.body.id, player.seat) if player else None

    def _keyframe(self) -> Keyframe:
        return Keyframe(step=self._steps, poses=take_poses(self._world))

    def _catch_up(self) -> None:
        world = self._world
        if self._is_changed and not self._finished:
            tiles = None if world.streamer.waits else sorted(world.resident)
            self._add(StateChange(step=self._steps, snapshot=save_view(world), tiles=tiles))
            self._add(self._keyframe())
            self._is_changed, self._seat = False, self._players_seat()
            self._note_stamps()

    def _note_stamps(self) -> None:
        solids = self._world.streamer.solids
        if solids is self._solids or self._finished:
            return
        rows = dict.fromkeys(solids.view(f"V{SOLID.itemsize}").tolist())
        is_gone = [row not in rows for row in self._rows]
        kept = [row for row in self._rows if row in rows]
        new = sorted(rows.keys() - set(kept))
        if new or any(is_gone):
            removed = np.flatnonzero(np.diff([False, *is_gone, False])).reshape(-1, 2).tolist()
            columns = SOLIDS.write(np.frombuffer(b"".join(new), SOLID))
            self._add(Stamping(step=self._steps, removed=removed, count=len(new), solids=columns))
        self._solids, self._rows = solids, kept + new

    def _add(self, event: Event) -> None:
        if not self._finished:
            self._events.append(event)
            self._size += len(event.model_dump_json())


def state_checksum(world: EarthWorld, has_totals: bool = True) -> str:
    # An earlier recording is given a density of pedestrians, which its checksum did not cover.
    left_out: dict[str, Any] = {"spare": True, "orbit": True, "traffic": {"settings": {"pedestrians"}}}
    if not has_totals:
        left_out["world"] = {"trips": True, "itineraries": True, "pools": {"__all__": {"states": _TOTALS}}}
    return checksum(save_view(world).model_dump(mode="json", exclude=left_out))
