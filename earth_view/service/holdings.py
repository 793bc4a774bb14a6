"""What the visitors of a public service hold of its worlds, and whether they may have more."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from earth_view.api.earth import process_of
from earth_view.runtime.callers import Visitor
from earth_view.saving.store import KeptSize
from earth_view.service.keeping import Keeper, OpenWorld
from earth_view.service.metering import Meter
from earth_view.service.quotas import PUBLIC_SHARE, Holding
from earth_view.worlds.allowance import Allowance, vehicle_counts

# Unused for these seconds, a private view is put to sleep if its visitor needs the room.
_IDLE = 300.0


class Used(NamedTuple):
    own: float
    of_address: float


_Amounts = Sequence[tuple[Visitor, float]]


class _Account(Allowance):
    """Of one world that is in memory."""

    is_limited, share = True, PUBLIC_SHARE

    def __init__(self, holdings: "Holdings", entry: OpenWorld) -> None:
        self._holdings, self.entry = holdings, entry
        self.vehicles = Counter[str]()
        """By player, as they were last counted."""
        self.paid = 0.0
        """Of its `clock_cost`."""

    def count(self) -> None:
        """If another thread has the world, the last count stands."""
        self.entry.world.if_free(self._count)

    def by_visitor(self, amounts: Mapping[str, int]) -> _Amounts:
        seats = self.entry.views.values()
        return [(x.visitor, amounts[x.view.player]) for x in seats if amounts.get(x.view.player)]

    def check_vehicles(self, more: Mapping[str, int]) -> None:
        self._holdings.check_vehicles(self.by_visitor(more))
        self.vehicles = self.vehicles + Counter(more)

    def check_recording(self) -> None:
        self._holdings.check_recording(self.entry.visitor)

    def _count(self) -> None:
        self.vehicles = vehicle_counts(self.entry.world.commons)


class Holdings:
    """All is counted from the worlds themselves, so no count can drift."""

    def __init__(
        self,
        meter: Meter,
        keeper: Keeper,
        worlds: Mapping[str, OpenWorld],
        process: str,
        end_sleeper: Callable[[str], None],
    ) -> None:
        self._quotas, self._budgets = meter.quotas, meter.budgets
        self._keeper, self._worlds, self._process, self._end_sleeper = keeper, worlds, process, end_sleeper
        self._promised = Counter[tuple[Holding, Visitor]]()
        """What is being made, and cannot be counted yet."""
        self._lock = threading.Lock()

    def watch(self, entry: OpenWorld) -> None:
        entry.world.commons.allowance = account = _Account(self, entry)
        account.count()

    def used(self, visitor: Visitor) -> dict[Holding, Used]:
        sizes = self._keeper.store.sizes(visitor)
        return {
            "views": self._views(visitor),
            "worlds": _total(visitor, [(x, 1) for x in self._shared(sizes).values()]),
            "vehicles": _total(visitor, self._vehicles(visitor)),
            "recordings": self._recordings(visitor),
            "disk": _disk(visitor, sizes, set()),
        }

    def worlds_of(self, visitor: Visitor) -> list[str]:
        shared = self._shared(self._keeper.store.sizes(visitor))
        return [name for name, maker in shared.items() if maker.id == visitor.id]

    @contextmanager
    def adding(self, name: Holding, visitor: Visitor, *, takes_disk: bool = False) -> Iterator[None]:
        """Around the making or the waking of one of the `views`, or of the shared `worlds`."""
        if name == "views":
            self._put_idle_to_sleep(visitor)
        if takes_disk:
            self._make_room(visitor, is_view=name == "views")
        sizes = self._keeper.store.sizes(visitor) if name == "worlds" else []
        with self._lock:
            promised = [(who, count) for (what, who), count in self._promised.items() if what == name]
            held = self._seats() if name == "views" else [(x, 1) for x in self._shared(sizes).values()]
            self._quotas.check(name, *_total(visitor, [*held, *promised, (visitor, 1)]))
            self._promised[name, visitor] += 1
        try:
            yield
        finally:
            with self._lock:
                self._promised -= Counter([(name, visitor)])

    def limit_seats(self, entry: OpenWorld, visitor: Visitor) -> None:
        """A visitor's oldest absent guest makes way, so that nobody can fill a world with those."""
        own = [x.view for x in entry.views.values() if x.visitor.id == visitor.id and not x.view.is_closed]
        if len(own) > self._quotas.visitor.views:
            for view in [x for x in own if x.is_away and not x.is_maker][:1]:
                view.close()

    def check_vehicles(self, more: _Amounts) -> None:
        for visitor, _ in more:
            self._quotas.check("vehicles", *_total(visitor, [*self._vehicles(visitor), *more]))

    def check_recording(self, visitor: Visitor) -> None:
        own, of_address = self._recordings(visitor)
        self._quotas.check("recordings", own + 1, of_address + 1)

    def charge_clock(self, entry: OpenWorld) -> None:
        """Players pay by what each has brought, and a world runs while any who is present can pay.

        Addresses do not pay for it, or one visitor there could stop the worlds of all.
        """
        commons = entry.world.commons
        if not isinstance(account := commons.allowance, _Account):
            return
        account.count()
        seats = [x for x in entry.views.values() if not x.view.is_closed]
        present = [x for x in seats if not x.view.is_away]
        shares = account.by_visitor(account.vehicles + Counter(x.view.player for x in present))
        cost, whole = commons.clock_cost - account.paid, sum(share for _, share in shares)
        account.paid += cost
        for visitor, share in shares if cost else ():
            self._budgets.charge("cpu", visitor, cost * share / whole, with_address=False)
        commons.is_held = bool(present) and not any(self._budgets.has_time(x.visitor) for x in present)

    def _entries(self) -> list[OpenWorld]:
        return list(self._worlds.values())

    def _seats(self) -> _Amounts:
        seats = (seat for entry in self._entries() for seat in entry.views.values())
        return [(x.visitor, 1) for x in seats if not (x.view.is_away or x.view.is_closed)]

    def _views(self, visitor: Visitor) -> Used:
        return _total(visitor, self._seats())

    def _shared(self, sizes: list[KeptSize]) -> dict[str, Visitor]:
        kept = {x.world: x.visitor for x in sizes if x.is_shared}
        return kept | {x.world.id: x.visitor for x in self._entries() if x.is_shared}

    def _recordings(self, visitor: Visitor) -> Used:
        states = ((x.visitor, x.world.commons.regions[0].hooks.state) for x in self._entries())
        return _total(visitor, [(maker, 1) for maker, state in states if state in ("recording", "full")])

    def _vehicles(self, visitor: Visitor) -> _Amounts:
        """The visitor's own worlds are counted afresh, and the others as the last round found them."""
        amounts: list[tuple[Visitor, float]] = []
        for entry in self._entries():
            if isinstance(account := entry.world.commons.allowance, _Account):
                if any(x.visitor.id == visitor.id for x in entry.views.values()):
                    account.count()
                amounts += account.by_visitor(account.vehicles)
        return amounts

    def _put_idle_to_sleep(self, visitor: Visitor) -> None:
        own = [x for x in self._entries() if x.visitor.id == visitor.id and not x.is_shared]
        for entry in sorted(own, key=lambda x: x.used_at):
            has_room = self._views(visitor).own < self._quotas.visitor.views
            if has_room or time.monotonic() - entry.used_at < _IDLE:
                break
            for seat in entry.views.values():
                entry.world.if_free(partial(seat.view.set_away, True))

    def _make_room(self, visitor: Visitor, *, is_view: bool) -> None:
        """The visitor's sleeping private views, which closed pages leave, go as needed, the oldest first."""
        sizes, awake = self._keeper.store.sizes(visitor), self._views(visitor).own
        # Those of another process may be awake there.
        kept = [x for x in sizes if not x.is_shared and process_of(x.world) == self._process]
        sleepers = [x.world for x in kept if x.visitor.id == visitor.id and x.world not in self._worlds]
        sleepers += [
            x.world.id
            for x in sorted(self._entries(), key=lambda x: x.used_at)
            if x.visitor.id == visitor.id and not x.is_shared and x.views and x.world.is_asleep
        ]
        most, disk = self._quotas.visitor.views, self._quotas.visitor.disk
        # Nothing is ended for a request that is refused all the same.
        self._quotas.check("views", awake + 1 if is_view else 0, 0)
        self._quotas.check("disk", *_disk(visitor, sizes, set(sleepers)))
        for count, name in enumerate(sleepers):
            used = _disk(visitor, sizes, set(sleepers[:count]))
            has_disk = used.own <= disk and used.of_address <= self._quotas.address.disk
            if has_disk and not (is_view and awake + len(sleepers) - count >= most):
                break
            self._end_sleeper(name)


def _disk(visitor: Visitor, sizes: list[KeptSize], without: set[str]) -> Used:
    return _total(visitor, [(x.visitor, x.size / 1e6) for x in sizes if x.world not in without])


def _total(visitor: Visitor, amounts: _Amounts) -> Used:
    own = sum(amount for who, amount in amounts if who.id == visitor.id)
    return Used(own, sum(amount for who, amount in amounts if who.address == visitor.address))
