"""The service's worlds as it holds them in memory, and the keeping of them in the data folder."""

import logging
import random
import threading
import time
from dataclasses import dataclass, field
from functools import cached_property

from earth_view.api.earth import Earth, process_of
from earth_view.api.opening import reopen_world
from earth_view.api.view import View
from earth_view.api.world import SharedWorld
from earth_view.formats.envelope import pack, unpack
from earth_view.runtime.callers import Visitor
from earth_view.saving.shared import WorldSnapshot, save_shared
from earth_view.saving.store import KeptSeat, KeptWorld, WorldStore
from terrain.errors import InvalidInputError, RefusedError, SourceError

log = logging.getLogger(__name__)

# The seconds for which a world is kept after its last use, by whether it is shared.
KEPT_FOR = {True: 30 * 24 * 3600.0, False: 3600.0}
# One that changes is saved after between so many seconds, by chance, so that saves do not come all at once.
_PERIOD = 3.0, 4.0
# Saving takes at most this share of the time, so a world of thousands of vehicles is saved less often.
_LARGEST_SHARE = 0.05
# One that is used but does not change is saved after so many seconds, so that it does not expire.
_RENEWAL = 600.0
# A round waits so many seconds for a world that another thread has.
_PATIENCE = 0.1


@dataclass(eq=False)
class OpenView:
    view: View
    visitor: Visitor
    used_at: float = field(default_factory=time.monotonic)


@dataclass(eq=False)
class OpenWorld:
    world: SharedWorld
    visitor: Visitor
    """Who made it."""
    views: dict[str, OpenView] = field(default_factory=dict)
    """It is replaced whole, so reading it needs no lock."""
    asked_at: float = field(default_factory=time.monotonic)
    is_gone: bool = False
    saving: threading.RLock = field(default_factory=threading.RLock)
    """It is held from reading a state to writing it, so that an older one never follows a newer."""
    saved_as: object = None
    next_save: float = 0.0
    is_unsaveable: bool = False
    """The last try has failed, and not because of the disk."""

    @property
    def is_shared(self) -> bool:
        return self.world.commons.is_shared

    @property
    def used_at(self) -> float:
        return max([self.asked_at, *(x.used_at for x in self.views.values())])

    @property
    def mark(self) -> object:
        """It changes whenever there is something new to save."""
        commons = self.world.commons
        return commons.steps, commons.commands, commons.notices, self.used_at // _RENEWAL


class Keeper:
    def __init__(self, earth: Earth) -> None:
        self._earth = earth
        self._opening = threading.Lock()
        self._has_warned = False

    @property
    def store(self) -> WorldStore:
        with self._opening:
            return self._store

    @cached_property
    def _store(self) -> WorldStore:
        store = WorldStore(self._earth.data)
        store.drop_expired()
        return store

    def close(self) -> None:
        if "_store" in vars(self):
            self.store.close()

    def save(self, entry: OpenWorld, *, patience: float = -1) -> None:
        """Raises `SourceError`. It does nothing if the world is not free within the seconds of `patience`."""
        # Another saver may itself be waiting for the world, for as long as a step takes.
        if entry.saving.acquire(timeout=patience):
            try:
                self._write(entry, patience)
            finally:
                entry.saving.release()

    def try_to_save(self, entry: OpenWorld, *, patience: float = _PATIENCE) -> bool:
        """If it has changed. Return whether it is now kept as it is. No failure stops it, or other worlds."""
        try:
            if entry.mark != entry.saved_as:
                self.save(entry, patience=patience)
        except SourceError as error:
            if not self._has_warned:
                log.warning("Worlds may not outlast this run: %s", error)
            self._has_warned = True
        except Exception:
            if not entry.is_unsaveable:
                log.exception("A world could not be kept")
            entry.is_unsaveable, entry.next_save = True, time.monotonic() + max(_PERIOD)
        return entry.mark == entry.saved_as

    def keep_up(self, entry: OpenWorld) -> None:
        """Save it if that is due. Without a data folder there is no use in that.

        A manual world that is busy is not waited for, so whoever steps it has to call this afterwards.
        """
        if self._earth.data and time.monotonic() >= entry.next_save:
            self.try_to_save(entry, patience=0.0 if entry.world.clock == "manual" else _PATIENCE)

    def _write(self, entry: OpenWorld, patience: float) -> None:
        commons = entry.world.commons
        if entry.is_gone or not commons.lock.acquire(timeout=patience):
            return
        try:
            began, mark, saved = time.thread_time(), entry.mark, save_shared(commons)
            read_at = time.monotonic()
            views = {name: x for name, x in entry.views.items() if not x.view.is_closed}
            position = next((x.position for x in commons.players.values()), commons.start.position)
        finally:
            commons.lock.release()
        state = pack("world snapshot", saved, self._earth.place_data, position)
        pause = max(random.uniform(*_PERIOD), (time.thread_time() - began) / _LARGEST_SHARE)
        entry.next_save = read_at + pause
        seats = {name: KeptSeat(x.view.player, x.visitor) for name, x in views.items()}
        kept = KeptWorld(commons.id, entry.visitor, entry.is_shared, state, seats)
        self.store.keep(kept, KEPT_FOR[kept.is_shared])
        entry.saved_as, entry.is_unsaveable = mark, False

    def forget(self, entry: OpenWorld) -> None:
        with entry.saving:
            entry.is_gone = True
            if entry.saved_as is not None:
                self.store.drop(entry.world.id)

    def load(self, world_id: str) -> OpenWorld | None:
        """One that cannot be opened here stays as it is kept."""
        earth = self._earth
        # Another process may be running it from the same folder.
        if process_of(world_id) != earth.process or (kept := self.store.read(world_id)) is None:
            return None
        earth.solvers.wait("car")
        try:
            saved = unpack("world snapshot", kept.state, WorldSnapshot, earth.place_data)
            commons = reopen_world(earth.setting, saved, world_id)
        except (InvalidInputError, RefusedError) as error:
            raise RefusedError(f"this world is kept, but cannot be opened: {error}") from None
        entry = OpenWorld(SharedWorld(commons), kept.visitor)
        for name, seat in kept.seats.items():
            if player := commons.players.get(seat.player):
                entry.views[name] = OpenView(View(player, name), seat.visitor)
        entry.saved_as = ()
        return entry
