"""Restoring, recording and replaying. Whatever can fail is done on a new world, which is adopted last."""

from typing import Any

from earth_view.formats.envelope import seal, unseal
from earth_view.saving.recording import Recorder, Recording
from earth_view.saving.replay import Replay
from earth_view.saving.snapshot import Snapshot, load_view
from earth_view.worlds.commands.command import Command
from earth_view.worlds.players import Player
from earth_view.worlds.replay_hooks import ReplayHooks
from earth_view.worlds.world import EarthWorld
from terrain.errors import RefusedError


class Restore(Command):
    snapshot: Any

    def run(self, world: EarthWorld, player: Player) -> None:
        loaded = load_view(unseal("snapshot", self.snapshot, Snapshot, world.place_data), world)
        with world.changing():
            world.adopt(loaded)


class StartRecording(Command):
    def run(self, world: EarthWorld, player: Player) -> None:
        with world.lock:
            _check_not_recording(world)
            world.use_hooks(Recorder(world))


class TakeRecording(Command):
    stop: bool

    def run(self, world: EarthWorld, player: Player) -> dict[str, Any]:
        with world.lock:
            if not isinstance(recorder := world.hooks, Recorder):
                raise RefusedError("this view is not recording")
            recording = recorder.finish()
        document = seal("recording", recording, world.place_data, recording.start.position)
        with world.lock:
            if self.stop and world.hooks is recorder:
                world.use_hooks(ReplayHooks())
        return document


class StartReplay(Command):
    recording: Any

    def run(self, world: EarthWorld, player: Player) -> float:
        found = unseal("recording", self.recording, Recording, world.place_data)
        replay = Replay(found, world)
        with world.lock:
            _check_not_recording(world)
            replay.start()
        return found.seconds


def _check_not_recording(world: EarthWorld) -> None:
    if isinstance(world.hooks, Recorder):
        raise RefusedError("this view is recording: stop that first")
