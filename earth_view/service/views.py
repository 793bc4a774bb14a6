"""The service's views and worlds: which are open, which sleep in the data folder, and when they end."""

import logging
import threading
import time
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial
from typing import Any, TypeVar, overload
from weakref import WeakValueDictionary

from earth_view.api.earth import Earth, process_of
from earth_view.api.opening import ViewRequest, WorldRequest, seat_player
from earth_view.api.view import View
from earth_view.api.world import SharedWorld
from earth_view.runtime.callers import ANYONE, Visitor
from earth_view.runtime.memory import give_back_memory
from earth_view.service.clock import Clock
from earth_view.service.holdings import Holdings
from earth_view.service.keeping import Keeper, OpenView, OpenWorld
from earth_view.service.metering import Meter
from earth_view.service.quotas import Holding
from earth_view.service.visitors import has_key
from earth_view.worlds.commands.command import Runnable
from earth_view.worlds.commands.settings import Step
from earth_view.worlds.commands.sharing import EndWorld, Invite, SendAway
from sim.statuses import Status
from terrain.errors import NotFoundError, RefusedError, SourceError, UnavailableError

log = logging.getLogger(__name__)

Outcome = TypeVar("Outcome")

# Of private views and shared worlds together.
MOST_VIEWS = 256
# In seconds without use. A private view is closed after one of the first two, since one that runs costs time
# meanwhile. A player of a shared world is away after the third. A world that is asleep leaves the memory.
IDLE_LIMITS = {"running": 600.0, "still": 3600.0, "present": 120.0, "asleep": 60.0}
# Idle for these seconds, a paused view gives way to a new one.
_ABANDONED = 60.0
# In seconds: how often the worlds are looked after, and how often those that have expired are deleted.
_ROUND, _SWEEP = 0.1, 3600.0
# Saves and rebuilt lanes leave holes in the heap, which go back to the system after so many seconds.
_TRIM = 15.0
_NO_VIEW = "this view is not open, or is so no longer: reload the page, or create a new one"
_NO_WORLD = "no world has this id: it has been deleted or has expired, or the link is not whole"


class Views:
    """With a `meter` the service is public, and its visitors have quotas."""

    def __init__(self, earth: Earth, meter: Meter | None = None) -> None:
        self._earth, self._keeper = earth, Keeper(earth)
        self.clock = Clock(earth.solvers, self._note_failure)
        self._worlds: dict[str, OpenWorld] = {}
        self._homes: dict[str, OpenWorld] = {}
        """By the ids of their views."""
        self._loading: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._last_steered = ""
        self._next_sweep = time.monotonic() + _SWEEP
        self._lock = threading.RLock()
        self._has_rounds = self._is_closed = False
        self.holdings = (
            Holdings(meter, self._keeper, self._worlds, earth.process, self._end_sleeper) if meter else None
        )

    def open(self, request: ViewRequest, visitor: Visitor = ANYONE) -> View:
        """A new private view, or one that joins a shared world."""
        if request.world is None:
            with self._adding("views", visitor, takes_disk=True):
                self._check_room()
                view = self._earth.create_view(request)
                self._seat(entry := self._add(OpenWorld(view.world, visitor)), view, visitor)
            self._keeper.keep_up(entry)
            return view
        entry = self._shared(request.world)
        with self._adding("views", visitor):
            player = seat_player(entry.world.commons, request, may_be_maker=visitor.id == entry.visitor.id)
            self._seat(entry, view := View(player, self._earth.new_id()), visitor)
        if self.holdings:
            self.holdings.limit_seats(entry, visitor)
        self._save_now(entry)
        return view

    def open_world(self, request: WorldRequest, visitor: Visitor = ANYONE) -> SharedWorld:
        with self._adding("worlds", visitor, takes_disk=True):
            self._check_room()
            entry = OpenWorld(self._earth.create_world(request), visitor)
            self._keeper.save(entry)
            return self._add(entry).world

    def get(self, view_id: str, *, wakes: bool = True) -> View:
        """It may have to load the view's world. With `wakes`, a player who was away is back."""
        # With the lock, so that its world cannot be put to sleep between the look and the use.
        with self._lock:
            view = self.peek(view_id) if view_id in self._homes else None
        if view is None:
            if world_id := self._kept_world_of(view_id):
                self._load(world_id)
            view = self.peek(view_id)
        if wakes and view.is_away:
            entry = self._home_of(view)
            with self._adding("views", self.visitor_of(view_id) or ANYONE):
                view.set_away(False)
            self._run(entry)
        return view

    def visitor_of(self, view_id: str) -> Visitor | None:
        """Of a view that is open now."""
        found = (entry := self._homes.get(view_id)) and entry.views.get(view_id)
        return found.visitor if found else None

    def peek(self, view_id: str) -> View:
        """A view that is open now. This never waits, and counts as a use."""
        found = (entry := self._homes.get(view_id)) and entry.views.get(view_id)
        if not found or found.view.is_closed:
            raise NotFoundError(_NO_VIEW)
        found.used_at = time.monotonic()
        return found.view

    def world(self, world_id: str) -> SharedWorld:
        return self._shared(world_id).world

    def step_world(self, world_id: str, seconds: float) -> SharedWorld:
        entry = self._shared(world_id)
        entry.world.step(seconds)
        self._keeper.keep_up(entry)
        return entry.world

    def remove(self, view_id: str) -> None:
        view = self.get(view_id, wakes=False)
        entry = self._home_of(view)
        view.close()
        if entry.is_shared:
            self._save_now(entry)
        else:
            self._end(entry)

    def invite(self, view_id: str, command: Invite) -> SharedWorld:
        """An invitation is given only to a world that is kept."""
        view = self.get(view_id)
        entry = self._home_of(view)
        with nullcontext() if entry.is_shared else self._adding("worlds", entry.visitor, takes_disk=True):
            # First, so that a disk that fails leaves it private.
            self._keeper.save(entry)
            view.do(command)
        self._keeper.save(entry)
        return view.world

    def send_away(self, view_id: str, player: str) -> None:
        view = self.get(view_id)
        view.do(SendAway(player=player))
        self._save_now(self._home_of(view))

    def end_world(self, view_id: str) -> None:
        view = self.get(view_id, wakes=False)
        entry = self._home_of(view)
        view.do(EndWorld())
        self._end(entry)

    def discard(self, world_id: str, visitor: Visitor) -> None:
        """For one who has lost the maker's view, since the world counts towards a quota."""
        # One that cannot be opened, or not now, can still be deleted.
        with self._loading_of(world_id):
            if has_key(visitor) and world_id not in self._worlds and self._is_kept_for(world_id, visitor):
                self._keeper.store.drop(world_id)
                return
        entry = self._shared(world_id)
        # Without a key, anyone at the same address could be asking.
        if visitor.id != entry.visitor.id or (entry.world.commons.players and not has_key(visitor)):
            raise RefusedError("only the maker of this world may do that, through their view or their key")
        for each in entry.views.values():
            each.view.close()
        self._end(entry)

    def note_steered(self, view: View) -> None:
        self._last_steered = view.id

    @overload
    def steer(self, view_id: str, command: Runnable[None]) -> Status: ...

    @overload
    def steer(self, view_id: str, command: Runnable[Outcome]) -> Outcome: ...

    def steer(self, view_id: str, command: Runnable[Any]) -> Any:
        view = self.get(view_id)
        result = view.do(command)
        self.note_steered(view)
        if isinstance(command, Step) and (entry := self._homes.get(view_id)):
            self._keeper.keep_up(entry)
        return result

    def last_steered(self) -> View:
        """Or else the newest view."""
        for view_id in (self._last_steered, *reversed(self._homes.copy())):
            with suppress(NotFoundError):
                return self.peek(view_id)
        raise NotFoundError("no view is open: open the page, or POST /api/views")

    def close(self) -> None:
        """Keep every world as it is now."""
        self._is_closed = True
        for entry in self._worlds.copy().values():
            self.clock.stop(entry.world.id)
            if self._earth.data:
                self._keeper.try_to_save(entry)
            with entry.saving:
                entry.is_gone = True
        self._keeper.close()

    def _adding(
        self, name: Holding, visitor: Visitor, *, takes_disk: bool = False
    ) -> AbstractContextManager[None]:
        return self.holdings.adding(name, visitor, takes_disk=takes_disk) if self.holdings else nullcontext()

    def _end_sleeper(self, world_id: str) -> None:
        """A private world, unless it has woken or is waking."""
        loading = self._loading_of(world_id)
        if loading.acquire(blocking=False):
            try:
                if (entry := self._worlds.get(world_id)) is None:
                    self._keeper.store.drop(world_id)
                elif entry.world.is_asleep and not entry.is_shared:
                    self._end(entry)
            finally:
                loading.release()

    def _loading_of(self, world_id: str) -> threading.Lock:
        with self._lock:
            return self._loading.setdefault(world_id, threading.Lock())

    def _is_kept_for(self, world_id: str, maker: Visitor) -> bool:
        kept = self._keeper.store.sizes(maker) if process_of(world_id) == self._earth.process else []
        return any(x.world == world_id and x.is_shared and x.visitor.id == maker.id for x in kept)

    def _home_of(self, view: View) -> OpenWorld:
        if (entry := self._homes.get(view.id)) is None:
            raise NotFoundError(_NO_VIEW)
        return entry

    def _kept_world_of(self, view_id: str) -> str | None:
        is_ours = view_id.isascii() and process_of(view_id) == self._earth.process
        return self._keeper.store.world_of(view_id) if is_ours else None

    def _shared(self, world_id: str) -> OpenWorld:
        entry = self._load(world_id)
        if entry is None or not entry.is_shared:
            raise NotFoundError(_NO_WORLD)
        return entry

    def _load(self, world_id: str) -> OpenWorld | None:
        with self._loading_of(world_id):
            with self._lock:
                if entry := self._worlds.get(world_id):
                    entry.asked_at = time.monotonic()
                    return entry
            if world_id.isascii() and (entry := self._keeper.load(world_id)):
                # The players of a manual clock are there at once.
                with nullcontext() if entry.world.is_asleep else self._adding("views", entry.visitor):
                    # A page that is refused gives its view up, and there may be room in a moment.
                    self._check_room(UnavailableError)
                    return self._add(entry)
        return None

    def _add(self, entry: OpenWorld) -> OpenWorld:
        if self.holdings:
            self.holdings.watch(entry)
        with self._lock:
            self._worlds[entry.world.id] = entry
            self._homes.update(dict.fromkeys(entry.views, entry))
            if not self._has_rounds:
                self._has_rounds = True
                threading.Thread(target=self._make_rounds, name="earth-view keeper", daemon=True).start()
        return entry

    def _seat(self, entry: OpenWorld, view: View, visitor: Visitor) -> None:
        with self._lock:
            self._run(entry)
            entry.views = entry.views | {view.id: OpenView(view, visitor)}
            self._homes[view.id] = entry

    def _run(self, entry: OpenWorld) -> None:
        """Nothing would ever save or stop one that has been let go of during the request."""
        with self._lock:
            if entry.is_gone:
                raise UnavailableError("this world was put away or deleted meanwhile: try again")
            self.clock.run(entry.world)

    def _save_now(self, entry: OpenWorld) -> None:
        """Who is in a world is on disk before anyone is told so. If the disk fails, the rounds say that."""
        with suppress(SourceError):
            self._keeper.save(entry)

    def _check_room(self, error: type[Exception] = RefusedError) -> None:
        for entry in self._worlds.copy().values():
            self._retire_if_idle(entry)
        for entry in sorted(self._worlds.copy().values(), key=lambda x: x.used_at):
            if len(self._worlds) < MOST_VIEWS:
                break
            is_still = entry.world.paused or (entry.is_shared and entry.world.clock == "manual")
            is_abandoned = is_still and time.monotonic() - entry.used_at > _ABANDONED
            if entry.world.is_asleep or is_abandoned:
                self._put_to_sleep(entry)
        if len(self._worlds) >= MOST_VIEWS:
            raise error(f"{MOST_VIEWS} views are open, which is the limit: delete one first")

    def _make_rounds(self) -> None:
        next_trim = time.monotonic() + _TRIM
        while True:
            time.sleep(_ROUND)
            with self._lock:
                if not self._worlds or self._is_closed or self._earth.is_closed:
                    self._has_rounds = False
                    return
            for entry in self._worlds.copy().values():
                try:
                    self._look_after(entry)
                except Exception:
                    log.exception("A world could not be kept")
                    entry.next_save = time.monotonic() + _ABANDONED
            self._earth.stamps.refresh()
            if time.monotonic() > next_trim:
                next_trim = time.monotonic() + _TRIM
                give_back_memory()
            if time.monotonic() > self._next_sweep:
                self._next_sweep = time.monotonic() + _SWEEP
                with suppress(SourceError):
                    self._keeper.store.drop_expired()

    def _look_after(self, entry: OpenWorld) -> None:
        with self._lock:
            for name in [name for name, x in entry.views.items() if x.view.is_closed]:
                entry.views = {other: x for other, x in entry.views.items() if other != name}
                self._homes.pop(name, None)
        if entry.is_shared and entry.world.clock == "realtime":
            for each in entry.views.values():
                if not each.view.is_away and time.monotonic() - each.used_at > IDLE_LIMITS["present"]:
                    entry.world.if_free(partial(each.view.set_away, True))
        if self.holdings:
            self.holdings.charge_clock(entry)
        self._keeper.keep_up(entry)
        self._retire_if_idle(entry)

    def _retire_if_idle(self, entry: OpenWorld) -> None:
        world = entry.world
        is_running = world.clock == "realtime" and not world.paused
        limit = IDLE_LIMITS["asleep" if world.is_asleep else "running" if is_running else "still"]
        if time.monotonic() - entry.used_at >= limit:
            if entry.is_shared or world.is_asleep:
                self._put_to_sleep(entry)
            else:
                self._end(entry)

    def _put_to_sleep(self, entry: OpenWorld) -> None:
        """It stays in memory if the disk fails, or it is used meanwhile.

        One that cannot be saved goes back to how it was last kept, or it would never leave.
        """
        used_at, mark = entry.used_at, entry.mark
        if self._keeper.try_to_save(entry) or entry.is_unsaveable:
            with entry.saving, self._lock:
                if (entry.used_at, entry.mark) == (used_at, mark) and not entry.world.commons.in_use:
                    self._drop(entry)

    def _end(self, entry: OpenWorld) -> None:
        # In this order, or a request in between would load it again.
        try:
            self._keeper.forget(entry)
        finally:
            self._drop(entry)

    def _note_failure(self, world_id: str) -> None:
        """A shared world goes back to how it was last kept."""
        if entry := self._worlds.get(world_id):
            (self._drop if entry.is_shared or self._earth.is_closed else self._end)(entry)

    def _drop(self, entry: OpenWorld) -> None:
        with self._lock:
            entry.is_gone = True
            if self._worlds.get(entry.world.id) is entry:
                self.clock.stop(entry.world.id)
                del self._worlds[entry.world.id]
                self._homes = {name: x for name, x in self._homes.items() if x is not entry}
