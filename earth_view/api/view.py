"""`View`: one user's world in a place, and what they steer in it."""

import secrets
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from earth_view.catalogue import Catalogue
from earth_view.formats.envelope import Document
from earth_view.models import Camera, CameraRequest, GeoPose, Mode, ModeRequest, StepRequest, ViewRequest
from earth_view.runtime.callers import check_still_wanted
from earth_view.saving.saves import Saves
from earth_view.stamps.collection import Stamps
from earth_view.tiles.place_data import PlaceData
from earth_view.tiles.queries import checked_degrees
from earth_view.worlds.actors import Actors
from earth_view.worlds.airfield import Airfield
from earth_view.worlds.crowd import AmbientTraffic, crowd_of
from earth_view.worlds.messages import Crowd
from earth_view.worlds.orders import AT_REST, change_conditions, fire_missile, steer
from earth_view.worlds.player import Player
from earth_view.worlds.reports import Hull, Report, hull_of, report_orbit, report_player
from earth_view.worlds.statuses import Status
from earth_view.worlds.vehicles import Vehicles
from earth_view.worlds.world import Simulation
from sim.conditions import Conditions
from sim.parsing import parse
from sim.specs import Model
from terrain.errors import RefusedError
from terrain.geodesy.frame import Position
from water.waves import wave_heights

Result = TypeVar("Result")


class View:
    """Made by `Earth.view`. Its methods may be called from any thread."""

    def __init__(
        self,
        place_data: PlaceData,
        catalogue: Catalogue,
        stamps: Stamps,
        start: GeoPose,
        request: ViewRequest,
    ) -> None:
        place_data.check_inside(start)
        self.id = secrets.token_urlsafe(16)
        self.clock = request.clock
        self.paused = False
        self._is_closed = False
        self._simulation = simulation = Simulation.begin(place_data, catalogue, stamps, start, request)
        self.airfield = Airfield(simulation, self._here, self._publish)
        self._player = Player(simulation, self.airfield)
        self.vehicles = Vehicles(simulation, self._player, self._publish)
        self.actors = Actors(simulation, self.vehicles, self._publish)
        self.traffic = AmbientTraffic(simulation, self._publish)
        self.track = simulation.track
        self._saves = Saves(simulation, self._publish)
        self.report = self._new_report()
        """The latest state. It is replaced whole, so reading it needs no lock."""

    @property
    def frame(self) -> Position:
        """The anchor of the frame that `position` is given in."""
        return self._simulation.world.frame.anchor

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
        airborne: bool | None = None,
        airfield: bool | None = None,
        stamp: str | None = None,
        scale: float | None = None,
        force: bool = False,
    ) -> Status:
        """Start near the view's position, or near the one given. A refusal changes nothing."""
        start = {"latitude": latitude, "longitude": longitude, "heading": heading}
        flight: dict[str, Any] = {
            "altitude": altitude,
            "speed": speed,
            "power": power,
            "airborne": airborne,
            "airfield": airfield,
        }
        flight |= {"stamp": stamp, "scale": scale}
        return self.enter(
            parse(ModeRequest, {"mode": mode, "vehicle": vehicle, "force": force, **start, **flight})
        )

    def enter(self, request: ModeRequest) -> Status:
        """`set_mode`, from a validated request."""
        self._player.enter(request, self._here())
        return self._publish()

    def set_view(self, view: Camera) -> Status:
        """Choose the page's camera. One choice holds on foot, and another in vehicles."""
        camera = parse(CameraRequest, {"view": view}).view
        with self._simulation.changing():
            if (player := self._simulation.player) is None:
                raise RefusedError("an orbit has only one camera")
            self._simulation.cameras[player.seat is not None] = camera
            return self._publish()

    def control(self, **changes: Any) -> Model:
        """Set some of the controls of the player's vehicle or feet, and return them all."""
        return self.change_controls(changes)

    def change_controls(self, changes: dict[str, Any] | bytes | str) -> Model:
        """`control`, from a dictionary or JSON."""
        with self._simulation.lock:
            controls = steer(self._simulation, self._player.require_steering().body, changes)
            self._publish()
            return controls

    def let_go(self) -> Model:
        """Return the controls that a hand holds to rest. Levers and switches stay."""
        with self._simulation.lock:
            return self.change_controls(AT_REST[self._player.require_steering().body.kind])

    def fire_missile(self) -> Status:
        with self._simulation.lock:
            fire_missile(self._simulation)
            return self._publish()

    def step(self, seconds: float) -> Status:
        """Advance a manual clock, waiting for tiles as needed. Part of a step carries over."""
        seconds = parse(StepRequest, {"seconds": seconds}).seconds
        if self.clock != "manual":
            raise RefusedError('this view runs in real time: create one with clock "manual" to step it')
        with self._simulation.lock:
            return self._run(seconds)

    def close(self) -> None:
        """End a step that is under way in another thread, and refuse any more."""
        self._is_closed = True

    def set_paused(self, paused: bool) -> None:
        """Stop or restart a real-time clock. Modes and controls can be changed meanwhile."""
        if self.clock == "manual":
            raise RefusedError("paused: this view has a manual clock, which moves only in a step")
        with self._simulation.lock:
            self.paused = paused
            self._publish()

    def catch_up(self, seconds: float) -> bool:
        """Advance a real-time clock without ever waiting. False if the view is busy, and has not moved."""
        return bool(self.if_free(lambda: self.paused or self._run(seconds)))

    def if_free(self, act: Callable[[], Result]) -> Result | None:
        """Do something unless another thread is using the view."""
        if not self._simulation.lock.acquire(blocking=False):
            return None
        try:
            return act()
        finally:
            self._simulation.lock.release()

    def recover(self) -> Status:
        """Start afresh near here: in the nearest lane, on open water, or in the air."""
        self._player.recover(self._here())
        return self._publish()

    @property
    def conditions(self) -> Conditions:
        """As they were given."""
        return self._simulation.conditions

    def set_conditions(self, *, water: Any = None, wind: tuple[float, float] | None = None) -> Conditions:
        """`water` is `{"waves": [...], "current": (east, south)}`. What is left out keeps its value."""
        return self.change_conditions({"water": water, "wind": wind})

    def change_conditions(self, changes: dict[str, Any] | bytes | str) -> Conditions:
        """`set_conditions`, from a dictionary or JSON."""
        with self._simulation.lock:
            conditions = change_conditions(self._simulation, changes)
            self._publish()
            return conditions

    def sample_waves(self, *, latitude: ArrayLike, longitude: ArrayLike, time: float | None = None) -> Any:
        """Metres above the mean level, now or at a time of this view's clock."""
        with self._simulation.lock:
            world = self._simulation.world
            x, z = map(np.asarray, world.frame.to_locals(*checked_degrees(latitude, longitude)))
            heights = wave_heights(world.waves, x, z, world.time if time is None else time)
        return heights if heights.ndim else float(heights)

    def set_can_occupy(self, rule: Callable[[Hull], bool] | None) -> None:
        """Keep boats out of where `rule` says no. It is asked for each moving boat at each step."""
        with self._simulation.lock:
            self._simulation.world.boat_rule = rule and (lambda boat: rule(hull_of(boat)))

    def snapshot(self) -> dict[str, Any]:
        """Its whole state, ready for `json.dump`."""
        self.vehicles.finish_placing()
        return self._saves.snapshot()

    def restore(self, snapshot: Document) -> Status:
        """From a snapshot, its JSON text or a `Path` to that. A refusal changes nothing."""
        return self._saves.restore(snapshot)

    @property
    def tape(self) -> str | None:
        """`recording`, `full` for a recording that has reached its size limit, `replaying` or None."""
        return self._saves.tape

    def start_recording(self) -> None:
        self._saves.start_recording()

    def recording(self) -> dict[str, Any]:
        """So far, ready for `json.dump`."""
        return self._saves.recording(stop=False)

    def stop_recording(self) -> dict[str, Any]:
        return self._saves.recording(stop=True)

    def replay(self, recording: Document) -> float:
        """Go to its start, and play it as this view's clock runs. Returns its length in seconds."""
        return self._saves.replay(recording)

    def crowd(self) -> Crowd:
        """All vehicles and people near the player, as the page draws them."""
        with self._simulation.lock:
            return crowd_of(self._simulation)

    def _here(self) -> GeoPose:
        status = self.vehicle_status()
        return GeoPose(latitude=status.latitude, longitude=status.longitude, heading=status.heading)

    def _run(self, seconds: float) -> Status:
        try:
            self._simulation.run(seconds, self._check_wanted)
        finally:
            self._publish()
        return self.report.status

    def _check_wanted(self) -> None:
        if self._is_closed:
            raise RefusedError("this view has been closed")
        check_still_wanted()

    def _publish(self) -> Status:
        with self._simulation.lock:
            self.report = self._new_report()
            return self.report.status

    def _new_report(self) -> Report:
        simulation, focus = self._simulation, self._simulation.focus
        if player := simulation.player:
            report = report_player(simulation.people, player, simulation.cameras[player.seat is not None])
        else:
            report = report_orbit(simulation.world, focus.start, focus.altitude)
        about = {"cuts": simulation.cuts, "tape": self.tape, "orbit": simulation.orbit}
        return report._replace(scene=report.scene | about)
