"""A view's snapshots, recordings and replays, as its methods offer them."""

from collections.abc import Callable
from typing import Any

from earth_view.formats.envelope import Document, seal, unseal
from earth_view.saving.recording import Recorder, Recording
from earth_view.saving.replay import Replay
from earth_view.saving.snapshot import Snapshot, load_view, save_view
from earth_view.worlds.replay_hooks import ReplayHooks
from earth_view.worlds.statuses import Status
from earth_view.worlds.world import Simulation
from terrain.errors import RefusedError
from terrain.geodesy.frame import Position


class Saves:
    """Whatever can fail is done on a new simulation, which the view takes over last."""

    def __init__(self, simulation: Simulation, publish: Callable[[], Status]) -> None:
        self._simulation = simulation
        self._publish = publish

    @property
    def tape(self) -> str | None:
        tape = self._simulation.tape
        if isinstance(tape, Recorder):
            return "full" if tape.is_full else "recording"
        return "replaying" if tape.is_playing else None

    def snapshot(self) -> dict[str, Any]:
        simulation = self._simulation
        with simulation.lock:
            saved, position = save_view(simulation), simulation.position
        return seal("snapshot", saved, simulation.place_data, position)

    def restore(self, snapshot: Document) -> Status:
        simulation = self._simulation
        loaded = load_view(unseal("snapshot", snapshot, Snapshot, simulation.place_data), simulation)
        with simulation.changing():
            simulation.take_over(loaded)
            return self._publish()

    def start_recording(self) -> None:
        with self._simulation.lock:
            self._check_not_recording()
            self._simulation.use_tape(Recorder(self._simulation))
            self._publish()

    def recording(self, *, stop: bool) -> dict[str, Any]:
        simulation = self._simulation
        with simulation.lock:
            if not isinstance(recorder := simulation.tape, Recorder):
                raise RefusedError("this view is not recording")
            recording = recorder.finish()
        document = seal("recording", recording, simulation.place_data, Position(**dict(recording.start)))
        with simulation.lock:
            if stop and simulation.tape is recorder:
                simulation.use_tape(ReplayHooks())
                self._publish()
        return document

    def replay(self, recording: Document) -> float:
        simulation = self._simulation
        found = unseal("recording", recording, Recording, simulation.place_data)
        replay = Replay(found, simulation)
        with simulation.lock:
            self._check_not_recording()
            replay.start()
            self._publish()
        return found.seconds

    def _check_not_recording(self) -> None:
        if isinstance(self._simulation.tape, Recorder):
            raise RefusedError("this view is recording: stop that first")
