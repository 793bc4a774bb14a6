"""`View`: one player's seat in a world."""

import secrets
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import wait
from contextlib import nullcontext
from functools import partial
from typing import Any, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike

from earth_view.api.members import Actors, Airfield, AmbientTraffic, Vehicles
from earth_view.api.tracks import Tracks
from earth_view.formats.envelope import Document, seal
from earth_view.models import Camera, GeoPose, Mode
from earth_view.saving.commands import Restore, StartRecording, StartReplay, TakeRecording
from earth_view.saving.snapshot import save_view
from earth_view.tiles.queries import checked_degrees
from earth_view.worlds.autopilots.autopilot import Itinerary
from earth_view.worlds.commands.autopilot import Disengage, Engage, itinerary_of
from earth_view.worlds.commands.command import Runnable
from earth_view.worlds.commands.modes import Recover, SetMode
from earth_view.worlds.commands.settings import SetCamera, Step, Tick
from earth_view.worlds.commands.steering import FireMissile, SetConditions, SetControls
from earth_view.worlds.commands.vehicles import find_vehicles
from earth_view.worlds.crowd import crowd_of
from earth_view.worlds.messages import Crowd
from earth_view.worlds.placement import surface_height
from earth_view.worlds.players import HOST, Placement, Report
from earth_view.worlds.reports import Hull, hull_of, publish
from earth_view.worlds.world import EarthWorld
from sim.conditions import Conditions
from sim.parsing import parse
from sim.specs import Model
from sim.statuses import Status
from terrain.geodesy.frame import Position
from water.waves import wave_heights

Outcome = TypeVar("Outcome")


class View:
    """One player's seat in a world, made by `Earth.view`. Its methods may be called from any thread.

    Lengths are in metres, and angles in radians. Bad input raises `InvalidInputError`, and what cannot be
    done here or now `RefusedError`. Neither changes anything.

    Attributes:
        vehicles, actors, airfield, traffic: The other things in the world.
        track: Where the player has been.
        tracks: Where vehicles have been, once they are told to keep a track.
    """

    def __init__(self, world: EarthWorld, start: GeoPose) -> None:
        self._world = world
        self._player = world.join(Placement(start, surface_height(world.place_data, start)))
        self.id, self.clock = secrets.token_urlsafe(16), "manual" if world.is_manual else "realtime"
        self.vehicles, self.actors = Vehicles(world, self.do, self._player), Actors(world, self.do)
        self.airfield, self.traffic = Airfield(world, self.do), AmbientTraffic(world, self.do)
        self.track, self.tracks = self._player.track, Tracks(world, partial(find_vehicles, world))
        publish(world)

    @overload
    def do(self, command: Runnable[None]) -> Status: ...

    @overload
    def do(self, command: Runnable[Outcome]) -> Outcome: ...

    def do(self, command: Runnable[Any]) -> Any:
        """Run a command, as each other change does. Return its result, or else the player's status."""
        # No other thread's step may come between this one and its status.
        with self._world.lock if isinstance(command, Tick) else nullcontext():
            try:
                outcome = command.run(self._world, self._player)
            finally:
                publish(self._world)
            return self.report.status if outcome is None else outcome

    def vehicle_status(self) -> Status:
        """Return the status of the player's vehicle, of the player on foot, or of an orbit's focus."""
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
        airborne: bool | None = None,
        airfield: bool | None = None,
        stamp: str | None = None,
        scale: float | None = None,
        force: bool = False,
    ) -> Status:
        """Orbit, walk, or take a new vehicle in the nearest fitting spot, and return the status.

        Args:
            mode: `orbit`, `walk`, `drive`, `fly` or `boat`.
            vehicle: A type, such as `van`. By default the mode's own.
            latitude, longitude, heading: Where to start. By default where the player is.
            altitude: A flight's height above sea level, or which level to start on.
            speed, power: A flight's airspeed, and its power from 0 to 1.
            airborne, airfield: Start on a mapped runway if the first is false, or on the practice airfield.
            stamp, scale: Fly the aircraft of this stamp, or a model at this scale.
            force: Leave the present vehicle even if it is moving, or has no free exit.
        """
        return self.do(SetMode.of(locals()))

    def set_view(self, view: Camera) -> Status:
        """Choose the `chase` or the `cockpit` camera. One choice holds on foot, and another in vehicles."""
        return self.do(SetCamera.of(locals()))

    def control(self, **changes: Any) -> Model:
        """Set some controls of what the player steers, such as `throttle=0.5`, and return them all."""
        return self.do(SetControls(changes=changes))

    def go_to(
        self,
        *,
        latitude: float,
        longitude: float,
        altitude: float | None = None,
        altitude_agl: float | None = None,
        speed: float | None = None,
        land: bool = False,
        vehicle: str | None = None,
    ) -> Status:
        """Send the player's vehicle to a goal by autopilot, and return the status. See `follow`."""
        goal = {"latitude": latitude, "longitude": longitude, "altitude": altitude}
        return self.follow([goal | {"altitude_agl": altitude_agl, "speed": speed}], land, vehicle=vehicle)

    def follow(
        self, waypoints: Sequence[Mapping[str, Any]], land: bool = False, *, vehicle: str | None = None
    ) -> Status:
        """Engage the autopilot, which steers as time is stepped until a control is set. Return the status.

        Args:
            waypoints: Each has `latitude` and `longitude`, and may have a `speed` in m/s. An aircraft's may
                have an `altitude` above sea level, or an `altitude_agl` above the ground.
            land: An aircraft lands on the runway or helipad that is nearest to the last waypoint.
            vehicle: The id of a vehicle other than the player's. The status is then that vehicle's.

        Raises:
            RefusedError: There is no way.
        """
        itinerary = parse(Itinerary, {"waypoints": waypoints, "land": land})
        return self.do(Engage.of({"vehicle": vehicle, "itinerary": itinerary}))

    def itinerary(self, vehicle: str | None = None) -> Itinerary | None:
        """Return the `waypoints` and `land` that the autopilot was given, or None while it is off.

        Args:
            vehicle: The id of a vehicle other than the one that the player is in.
        """
        return itinerary_of(self._world, self._player, vehicle)

    def disengage(self, vehicle: str | None = None) -> Status:
        """Switch off the autopilot of the player's vehicle, or of another, and return its status."""
        return self.do(Disengage.of(locals()))

    def fire_missile(self) -> Status:
        """Fire a missile from the player's armed aircraft in the next step, and return the status."""
        return self.do(FireMissile())

    def step(self, seconds: float) -> Status:
        """Advance time in steps of 1/120 s, waiting for tiles, and return the status. A remainder is kept."""
        return self.do(Step.of(locals()))

    def recover(self) -> Status:
        """Start afresh nearby, in the nearest lane, on open water or in the air, and return the status."""
        return self.do(Recover())

    @property
    def frame(self) -> Position:
        """The anchor of the metric frame that a status's `position` is given in."""
        return self._world.frame.anchor

    @property
    def conditions(self) -> Conditions:
        """The waves, current and wind, as they were set."""
        return self._world.conditions

    def set_conditions(self, *, water: Any = None, wind: tuple[float, float] | None = None) -> Conditions:
        """Change `water`, `{"waves": [...], "current": (east, south)}`, or `wind`, (east, south) in m/s."""
        return self.do(SetConditions.of(locals()))

    def sample_waves(self, *, latitude: ArrayLike, longitude: ArrayLike, time: float | None = None) -> Any:
        """Return the waves' height above the mean level at some points, now or at a time of this view."""
        with (world := self._world).lock:
            x, z = map(np.asarray, world.frame.to_locals(*checked_degrees(latitude, longitude)))
            heights = wave_heights(world.waves, x, z, world.time if time is None else time)
        return heights if heights.ndim else float(heights)

    def set_can_occupy(self, rule: Callable[[Hull], bool] | None) -> None:
        """Keep boats out of where `rule` returns false. It is given each moving boat's hull at each step."""
        with self._world.lock:
            self._world.boat_rule = rule and (lambda boat: rule(hull_of(boat)))

    def snapshot(self) -> dict[str, Any]:
        """Return the world's whole state as a dictionary for `json.dump`. It leaves out the stamps."""
        wait(list(self._world.placing.values()))
        with (world := self._world).lock:
            saved, position = save_view(world), world.players[HOST].position
        return seal("snapshot", saved, world.place_data, position)

    def restore(self, snapshot: Document) -> Status:
        """Go back to a snapshot, given as a dictionary, its JSON text or a `Path`, and return the status."""
        return self.do(Restore(snapshot=snapshot))

    @property
    def tape(self) -> str | None:
        """`recording`, `full` for a recording that has reached its size limit, `replaying` or None."""
        return self._world.hooks.state

    def start_recording(self) -> None:
        """Record all that happens from now on, until `stop_recording`."""
        self.do(StartRecording())

    def recording(self) -> dict[str, Any]:
        """Return the recording so far as a dictionary for `json.dump`, and go on recording."""
        return self.do(TakeRecording(stop=False))

    def stop_recording(self) -> dict[str, Any]:
        """Stop recording, and return the recording as a dictionary for `json.dump`."""
        return self.do(TakeRecording(stop=True))

    def replay(self, recording: Document) -> float:
        """Go to a recording's start, to play it as time is stepped. Return its length in seconds."""
        return self.do(StartReplay(recording=recording))

    def close(self) -> None:
        """End a step that is under way in another thread, and refuse any more."""
        self._player.has_left = True

    @property
    def report(self) -> Report:
        """The latest status, with what the page needs to draw the player."""
        return self._player.report

    @property
    def paused(self) -> bool:
        """Whether a real-time clock has been stopped."""
        return self._world.paused

    def crowd(self) -> Crowd:
        """Return all vehicles and people near the player, as the page draws them."""
        with self._world.lock:
            return crowd_of(self._world, self._player)

    def catch_up(self, seconds: float) -> bool:
        """Advance a real-time clock without ever waiting. Return false if another thread has the world."""
        return bool(self.if_free(lambda: self.paused or self.do(Tick(seconds=seconds))))

    def if_free(self, act: Callable[[], Outcome]) -> Outcome | None:
        """Call a function and return its result, unless another thread has the world."""
        if not self._world.lock.acquire(blocking=False):
            return None
        try:
            return act()
        finally:
            self._world.lock.release()
