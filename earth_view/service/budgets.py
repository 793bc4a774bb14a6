"""The processor time that visitors have left, as token buckets."""

import math
import threading
from collections.abc import Callable
from time import monotonic, sleep
from typing import Literal

from cachetools import LRUCache

from earth_view.errors import QuotaError
from earth_view.runtime.callers import Visitor
from earth_view.runtime.cpu import working_time
from earth_view.service.quotas import Quota, Quotas

Work = Literal["cpu", "tiles"]

# A bucket holds so many minutes' worth. A first picture of a new area takes many tiles at once.
_MINUTES: dict[Work, float] = {"cpu": 2.0, "tiles": 10.0}
_WORDS: dict[Work, str] = {"cpu": "processor time", "tiles": "processor time for new tiles"}
# One that has run out gives nothing until it is this full again, so that what is then begun can also end.
_RESTART = 0.1
# The last share of an address's bucket is kept for its regulars, who have been known for these seconds and
# whose own is still this full. One who takes key after key then cannot use up what the others there need.
_RESERVE, _KNOWN_FOR, _LIGHT_USE = 0.5, 60.0, 0.8
# The last share of a visitor's time for tiles is kept for the ground that vehicles need.
_FOR_THE_GROUND = 0.25
# While real-time worlds run, the requests of all who are so many seconds into their savings are held to this
# share of a core together. Threads have no priorities in Python, so they would else take the clock's turns.
_HEAVY_USE, _SHARE_OF_HEAVY = 1.5, 0.35
# In seconds: a request rests for at most the first at a time, and works for the second between two rests.
_LONGEST_REST, _SLICE = 1.0, 0.002
# One that is forgotten is as if full.
_MOST_REMEMBERED = 50_000


class _TokenBucket:
    def __init__(self, quota: Quota, work: Work) -> None:
        self.rate = float(getattr(quota, work)) / 60
        self.size = self.level = 60 * self.rate * _MINUTES[work]
        self.made_at = self._filled_at = self._empty_until = monotonic()

    def fill(self) -> None:
        now = monotonic()
        self.level, self._filled_at = min(self.level + (now - self._filled_at) * self.rate, self.size), now

    def take(self, seconds: float) -> None:
        """Work that could not be stopped leaves a debt, of at most a bucket."""
        self.level = max(self.level - seconds, -self.size)
        if self.level <= 0:
            self._empty_until = self._filled_at + (_RESTART * self.size - self.level) / self.rate

    def wait(self, kept: float) -> float:
        """The seconds until there is enough, for one who may not have the last share of it."""
        if self.level < kept * self.size:
            return ((kept + _RESTART) * self.size - self.level) / self.rate
        return max(self._empty_until - self._filled_at, 0.0)


class Budgets:
    """It is for any number of threads, and never waits."""

    def __init__(self, quotas: Quotas) -> None:
        self._quotas = quotas
        self._buckets = [LRUCache[tuple[Work, str], _TokenBucket](_MOST_REMEMBERED) for _ in quotas]
        """Of visitors, and of addresses."""
        self._lock = threading.Lock()
        self._rests_until = 0.0
        self.is_clock_running: Callable[[], bool] = lambda: False

    def rest_after(self, visitor: Visitor, seconds: float) -> float:
        """Return the seconds for which a request should pause, now that it has worked for so long."""
        with self._lock:
            own, now = self._of("cpu", visitor)[0], monotonic()
            if own.size - own.level < _HEAVY_USE or not self.is_clock_running():
                return 0.0
            until = max(self._rests_until, now - seconds) + seconds / _SHARE_OF_HEAVY
            self._rests_until = min(until, now + _LONGEST_REST)
            return max(self._rests_until - now, 0.0)

    def charge(self, work: Work, visitor: Visitor, seconds: float, *, with_address: bool = True) -> None:
        with self._lock:
            for bucket in self._of(work, visitor)[: 1 + with_address]:
                bucket.take(seconds)

    def has_time(self, visitor: Visitor) -> bool:
        """Of the visitor's own, whatever others at that address have done."""
        with self._lock:
            return not self._of("cpu", visitor)[0].wait(0.0)

    def check(self, work: Work, visitor: Visitor, kept: float = 0.0) -> None:
        with self._lock:
            own, shared = self._of(work, visitor)
            is_regular = monotonic() - own.made_at > _KNOWN_FOR and own.level > _LIGHT_USE * own.size
            waits = own.wait(kept), shared.wait(0.0 if is_regular else _RESERVE)
        if seconds := math.ceil(max(waits)):
            who, rate = ("a visitor has", own.rate) if waits[0] else ("your address has", shared.rate)
            raise QuotaError(
                f"{work}: {who} {60 * rate:g} s of {_WORDS[work]} a minute, and that is used up:"
                f" try again in {seconds} s",
                seconds,
            )

    def used(self, work: Work, visitor: Visitor) -> list[float]:
        """By the visitor and by the address, scaled so that an empty bucket gives the quota."""
        with self._lock:
            return [(x.size - x.level) / _MINUTES[work] for x in self._of(work, visitor)]

    def _of(self, work: Work, visitor: Visitor) -> list[_TokenBucket]:
        found = []
        for buckets, name, quota in zip(self._buckets, visitor, self._quotas, strict=True):
            if (bucket := buckets.get((work, name))) is None:
                bucket = buckets[work, name] = _TokenBucket(quota, work)
            bucket.fill()
            found.append(bucket)
        return found


class Bill:
    """The `Payer` of one request. It is made in that request's thread."""

    def __init__(self, budgets: Budgets, visitor: Visitor, *, is_for_scenery: bool, may_stop: bool) -> None:
        self.visitor = visitor
        self._budgets, self._is_for_scenery, self._may_stop = budgets, is_for_scenery, may_stop
        self._paid_until = working_time()

    def begin(self) -> None:
        if self._may_stop and (rest := self._budgets.rest_after(self.visitor, 0.0)):
            sleep(rest)

    def settle(self) -> float:
        """Pay for the thread's work so far, and return the seconds to rest after that."""
        before, self._paid_until = self._paid_until, working_time()
        self.pay(seconds := self._paid_until - before)
        return self._budgets.rest_after(self.visitor, seconds)

    def check(self) -> None:
        if self._may_stop and working_time() - self._paid_until > _SLICE:
            rest = self.settle()
            self._budgets.check("cpu", self.visitor)
            if rest:
                sleep(rest)

    def check_building(self) -> None:
        if self._may_stop:
            self._budgets.check("tiles", self.visitor, _FOR_THE_GROUND * self._is_for_scenery)

    def pay(self, seconds: float) -> None:
        self._budgets.charge("cpu", self.visitor, seconds)

    def pay_for_building(self, seconds: float) -> None:
        self._budgets.charge("tiles", self.visitor, seconds)
