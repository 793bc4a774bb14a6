"""Restoring, recording and replaying. Whatever can fail is done on a new world, which is adopted last."""

from typing import Any, ClassVar

from earth_view.formats.envelope import is_of, open_document, read_document, seal, unseal
from earth_view.saving.race import load_results
from earth_view.saving.recording import Recorder, Recording
from earth_view.saving.replay import Replay
from earth_view.saving.shared import WorldSnapshot, fit_to_players, load_shared
from earth_view.saving.snapshot import Snapshot, load_view
from earth_view.worlds.allowance import check_adoption
from earth_view.worlds.commands.command import Access, Command
from earth_view.worlds.membership import claim_all
from earth_view.worlds.players import HOST, Player
from earth_view.worlds.replay_hooks import ReplayHooks
from earth_view.worlds.reports import publish_own
from earth_view.worlds.world import EarthWorld
from terrain.errors import InvalidInputError, RefusedError


class Restore(Command):
    snapshot: Any

    def run(self, world: EarthWorld, player: Player) -> None:
        document, commons = read_document("snapshot", self.snapshot), world.commons
        if is_of("world snapshot", document):
            saved = open_document("world snapshot", document, WorldSnapshot, world.place_data)
            if saved.taker is None:
                raise InvalidInputError("taker: should name the player who saved it")
            loaded, taker, race = load_shared(saved, world).commons, saved.taker, saved.race
        else:
            found = open_document("snapshot", document, Snapshot, world.place_data)
            loaded, taker, race = load_view(found, world).commons, HOST, None
        with world.lock:
            fitted = fit_to_players(loaded, taker, commons)
            check_adoption(commons, loaded)
            with world.changing():
                world.adopt(fitted)
            # A race that the world has is kept, so that no result is lost.
            if race and not commons.race:
                commons.race = load_results(race)
            if commons.is_shared:
                claim_all(commons)
                commons.notices += 1
                # Nothing else reports those who are away.
                for each in commons.players.values():
                    publish_own(each)


class StartRecording(Command):
    access: ClassVar[Access] = "private"

    def run(self, world: EarthWorld, player: Player) -> None:
        with world.lock:
            _check_not_recording(world)
            if (race := world.commons.race) and player.person and race.holds(player.person.body):
                raise RefusedError("a wait on the grid cannot be recorded: start after the countdown")
            world.commons.allowance.check_recording()
            world.use_hooks(Recorder(world))


class TakeRecording(Command):
    access: ClassVar[Access] = "private"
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
    access: ClassVar[Access] = "private"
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
    if world.commons.is_shared:
        raise RefusedError("a shared world cannot be recorded or replayed")
