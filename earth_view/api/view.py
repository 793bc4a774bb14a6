"""`View`: one player's seat in a world."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import wait
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike

from earth_view.api.members import Actors, Airfield, AmbientTraffic, Vehicles
from earth_view.api.racing import Racing
from earth_view.api.tracks import Tracks
from earth_view.api.world import SharedWorld
from earth_view.formats.envelope import Document, seal
from earth_view.models import Camera, Mode
from earth_view.saving.commands import Restore, StartRecording, StartReplay, TakeRecording
from earth_view.saving.shared import save_shared
from earth_view.saving.snapshot import save_view
from earth_view.tiles.queries import checked_degrees
from earth_view.worlds.autopilots.autopilot import Itinerary
from earth_view.worlds.commands.autopilot import Disengage, Engage, itinerary_of
from earth_view.worlds.commands.command import Runnable
from earth_view.worlds.commands.dispatch import execute
from earth_view.worlds.commands.modes import Recover, SetMode
from earth_view.worlds.commands.settings import SetCamera, Step
from earth_view.worlds.commands.sharing import Invite, Rename, SendAway, SetWorld
from earth_view.worlds.commands.steering import FireMissile, SetConditions, SetControls
from earth_view.worlds.commands.vehicles import find_vehicles
from earth_view.worlds.commons import WorldSettings
from earth_view.worlds.crowd import crowd_of
from earth_view.worlds.membership import leave, set_away
from earth_view.worlds.messages import Crowd
from earth_view.worlds.players import Player, Report
from earth_view.worlds.reports import Hull, hull_of, publish_own
from earth_view.worlds.sensors.settings import LidarSettings
from earth_view.worlds.signals import lights_near, signal_statuses
from earth_view.worlds.statuses import SignalStatus
from earth_view.worlds.world import EarthWorld
from sim.conditions import Conditions
from sim.parsing import parse
from sim.specs import Model
from sim.statuses import Status
from terrain.arrays import Floats
from terrain.errors import RefusedError
from terrain.geodesy.frame import Position
from water.waves import wave_heights

if TYPE_CHECKING:
    from earth_view.worlds.sensors.sensors import Sensors

Outcome = TypeVar("Outcome")


class View:
    """One player's seat in a world, made by `Earth.view`. Its methods may be called from any thread.

    Lengths are in metres, and angles in radians. Bad input raises `InvalidInputError`, and what cannot be
    done here or now `RefusedError`. Neither changes anything.

    Attributes:
        vehicles, actors, airfield, traffic: The other things in the world.
        race: The world's race, and the player's part in it.
        track: Where the player has been.
        tracks: Where vehicles have been, once they are told to keep a track.
        world: Its clock and its players. Others can join it once it `is_shared`.
    """

    def __init__(self, player: Player, view_id: str) -> None:
        self._player, self._commons = player, player.world.commons
        self.id, self.world = view_id, SharedWorld(self._commons)
        self.clock = self.world.clock

        def region() -> EarthWorld:
            return player.world

        self.vehicles, self.actors = Vehicles(region, self.do, player), Actors(region, self.do)
        self.airfield, self.traffic = Airfield(region, self.do), AmbientTraffic(region, self.do)
        self.race = Racing(player, self.do)
        self.track = player.track
        self.tracks = Tracks(region, lambda ids: find_vehicles(player.world, ids), player.id)
        with self._commons.lock:
            publish_own(player)

    @property
    def _world(self) -> EarthWorld:
        return self._player.world

    @overload
    def do(self, command: Runnable[None]) -> Status: ...

    @overload
    def do(self, command: Runnable[Outcome]) -> Outcome: ...

    def do(self, command: Runnable[Any]) -> Any:
        """Run a command, as each other change does. Return its result, or else the player's status."""
        return execute(command, self._player)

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
        near: str | None = None,
        follow: bool | None = None,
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
            near, follow: Start by the player with this id, and in orbit keep to that player.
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

    def signals(self) -> list[SignalStatus]:
        """Return each stop line with traffic lights within 300 m of the player, the nearest first."""
        with self._commons.lock:
            place_data, position = self._world.place_data, self._player.position
        return signal_statuses(lights_near(place_data, position), self._world.time)

    def lidar(
        self, beams: int = 240, range: float = 50.0, height: float = 1.0, elevations: ArrayLike = (0.0,)
    ) -> Floats:
        """Return the metres that beams travel from the player, of the shape (elevations, beams).

        The sensor is on the player's vehicle, or on the player on foot. See `Fleet.lidar` for the arguments.
        An orbit raises `RefusedError`.
        """
        return self.scan(LidarSettings.of(beams, range, height, elevations))[1]

    def scan(self, settings: LidarSettings) -> tuple[float, Floats]:
        """Return the world's time, and what `lidar` gives at that time."""
        sensors = self._sensors
        with self._commons.lock:
            self._player.check_member()
            world, person = self._world, self._player.person
            if person is None or not world.is_awake(person.body):
                raise RefusedError("this view has no vehicle: set its mode to walk, drive, fly or boat first")
            moment = sensors.moment(world, [(person.body.pool, np.array([person.body.row]), np.array([0]))])
        return moment.time, sensors.lidar(moment, settings)[0]

    @cached_property
    def _sensors(self) -> "Sensors":
        # Only now, so that a program without sensors does not load them.
        from earth_view.worlds.sensors.sensors import Sensors

        return Sensors()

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
        with self._commons.lock:
            world = self._world
            x, z = map(np.asarray, world.frame.to_locals(*checked_degrees(latitude, longitude)))
            heights = wave_heights(world.waves, x, z, world.time if time is None else time)
        return heights if heights.ndim else float(heights)

    def set_can_occupy(self, rule: Callable[[Hull], bool] | None) -> None:
        """Keep boats out of where `rule` returns false. It is given each moving boat's hull at each step."""
        if not self.is_maker:
            raise RefusedError("only the maker of this world may do that")
        with self._commons.lock:
            for region in self._commons.regions:
                region.boat_rule = rule and (lambda boat: rule(hull_of(boat)))

    def snapshot(self) -> dict[str, Any]:
        """Return the world's whole state as a dictionary for `json.dump`. It leaves out the stamps."""
        wait(list(self._commons.placing.values()))
        with self._commons.lock:
            is_shared, position = self.is_shared, self._player.position
            saved = save_shared(self._commons, self.player) if is_shared else save_view(self._world)
        return seal("world snapshot" if is_shared else "snapshot", saved, self._world.place_data, position)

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

    @property
    def player(self) -> str:
        """The player's id among the actors and riders: `player`, or for a guest `guest-1` and so on."""
        return self._player.id

    @property
    def name(self) -> str:
        """What the others in a shared world see the player as."""
        return self._player.name

    @property
    def is_shared(self) -> bool:
        """Whether others can join its `world`."""
        return self._commons.is_shared

    @property
    def is_maker(self) -> bool:
        """Whether it may change the world's conditions, pause it, restore it and send others away."""
        return self._player.is_maker

    def invite(self, name: str | None = None) -> SharedWorld:
        """Let others join this view's world, in which the player then goes by `name`, and return it."""
        self.do(Invite.of(locals()))
        return self.world

    def rename(self, name: str) -> str:
        """Change the player's name, and return it. One that another player has gets a number."""
        self.do(Rename.of(locals()))
        return self.name

    def set_world(self, **changes: Any) -> WorldSettings:
        """As a shared world's maker, set its `time_of_day` or whether it `is_open`. Return both."""
        self.do(SetWorld.of(changes))
        return self._commons.settings

    def send_away(self, player: str) -> None:
        """As a shared world's maker, remove the player with this id, and all that is that player's."""
        self.do(SendAway.of(locals()))

    @property
    def is_away(self) -> bool:
        """Whether the player waits out of the world. A real-time clock stops while all do."""
        return self._player.is_away

    def set_away(self, is_away: bool) -> None:
        """Take the player and the player's vehicle out of the world as they are, or put them back."""
        with self._commons.lock:
            if not self.is_closed:
                set_away(self._player, is_away)

    @property
    def is_closed(self) -> bool:
        """Whether it has been closed, or its player has been sent away."""
        return self._player.has_left

    def close(self) -> None:
        """End a step that is under way in another thread, and refuse any more. It leaves a shared world."""
        self._player.has_left = True
        if self.is_shared:
            with self._commons.lock:
                leave(self._player)

    @property
    def report(self) -> Report:
        """The latest status, with what the page needs to draw the player."""
        return self._player.report

    @property
    def paused(self) -> bool:
        """Whether a real-time clock has been stopped."""
        return self._commons.paused

    def crowd(self) -> Crowd:
        """Return all vehicles and people near the player, as the page draws them."""
        with self._commons.lock:
            return crowd_of(self._world, self._player)
