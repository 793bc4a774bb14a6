"""The `tracks` of a view or a fleet."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any

from pydantic import Field

from earth_view.worlds.tracks.log import FINEST_PERIOD, TrackLog
from earth_view.worlds.tracks.points import TrackData
from earth_view.worlds.tracks.track import Track, TrackCopy
from earth_view.worlds.world import EarthWorld
from sim.kinds.bodies import Body
from sim.parsing import parse
from sim.physics.body import STEPS_PER_SECOND
from sim.specs import Model
from terrain.errors import NotFoundError, RefusedError


class TrackSettings(Model):
    every: Annotated[float, Field(ge=0.1, le=3600)] = 0.5
    """The seconds between two points, which are rounded to a tenth."""


class Tracks(Track):
    """The tracks of the vehicles that have been told to keep one. It reads as one track of them all.

    `tracks[id]` is a copy of one vehicle's. A track outlasts its vehicle, and is no part of a snapshot.
    """

    def __init__(
        self,
        region: Callable[[], EarthWorld],
        find: Callable[[Any], Sequence[Body]],
        keeper: str | None = None,
    ) -> None:
        self._region, self._find, self._keeper = region, find, keeper

    @property
    def _world(self) -> EarthWorld:
        return self._region()

    @property
    def _log(self) -> TrackLog:
        return self._world.commons.track_logs[self._keeper]

    def start(self, ids: Any = None, *, every: float = 0.5) -> None:
        """Let vehicles keep tracks from now on. An unknown id raises `NotFoundError`, and then none starts.

        Args:
            ids: An id or several. By default all the vehicles that there are now.
            every: The seconds between two points, from 0.1 to 3,600. They are rounded to a tenth.
        """
        steps = parse(TrackSettings, {"every": every}).every * STEPS_PER_SECOND
        bodies, world = self._find(ids), self._world
        with world.lock:
            self._log.start(world, self._present(bodies), round(steps / FINEST_PERIOD) * FINEST_PERIOD)

    def stop(self, ids: Any = None) -> None:
        """End the tracks of some vehicles, by default all, where they are now. Their points stay."""
        bodies, world = self._find(ids), self._world
        with world.lock:
            self._log.stop(world, self._present(bodies))

    def clear(self) -> None:
        """Forget all points. The vehicles that keep a track go on doing so."""
        with self._world.lock:
            self._log.clear(self._world)

    def __getitem__(self, vehicle_id: str | int) -> Track:
        """Return a vehicle's track so far, or raise `RefusedError` if it has not been told to keep one."""
        with self._world.lock:
            if data := self._log.read(name := str(vehicle_id)):
                return TrackCopy(data)
            if name in self._world.commons.bodies:
                raise RefusedError(f"the vehicle {name} keeps no track: start one first")
        raise NotFoundError(f"no vehicle with the id {vehicle_id!r} has kept a track")

    # Or Python would iterate by asking for the ids 0, 1, 2 and so on.
    __iter__ = None

    def _read(self) -> TrackData:
        with self._world.lock:
            data = self._log.read()
        assert data
        return data

    def _present(self, bodies: Sequence[Body]) -> list[Body]:
        """Another thread may have removed some, or restored the world, since they were found."""
        return list(dict.fromkeys(filter(None, (self._world.commons.bodies.get(body.id) for body in bodies))))
