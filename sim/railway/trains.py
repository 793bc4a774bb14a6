"""One train on its path, and how it is driven from one upkeep to the next."""

import math
from dataclasses import dataclass

from sim.convoys import MOVE_SECONDS, first_blocked
from sim.physics.broadphase import NO_BOX, Broadphase
from sim.railway.path import STEP, Path
from sim.railway.stock import STOCK, RollingStock
from terrain.arrays import Floats
from terrain.kernels.jit import kernel

# In metres: what is left before an obstacle, what is seen beyond the braking distance, and what is as good
# as nothing.
_GAP, _FORESIGHT, _ARRIVED = 1.0, 8.0, 0.01


@dataclass(eq=False)
class Train:
    number: int
    kind: int
    """The key of its stock."""
    path: Path
    nose: float
    """Metres along the path, at the last upkeep."""
    speed: float = 0.0
    """Until the next."""
    called_at: float = 0.0
    """It has no stop left up to these metres."""
    stood: float = 0.0
    """For so many seconds."""
    way: tuple[int, ...] = ()
    """A tram's: how many `STEP`s beyond its nose it has taken, has reserved, and wishes for."""

    @property
    def stock(self) -> RollingStock:
        return STOCK[self.kind]

    @property
    def left(self) -> float:
        return self.path.length - self.nose

    @property
    def is_at_end(self) -> bool:
        return self.left < _ARRIVED

    @property
    def sight(self) -> float:
        """The metres within which something can make it brake."""
        speed = self.speed + self.stock.acceleration * MOVE_SECONDS
        return speed**2 / (2 * self.stock.braking) + speed * MOVE_SECONDS + _FORESIGHT

    @property
    def braking_distance(self) -> float:
        """The metres that it needs if it brakes as hard as it may from now on."""
        braking = self.stock.hardest_braking
        return max(self.speed - braking * MOVE_SECONDS, 0.0) * self.speed / (2 * braking)

    def next_stop(self) -> float:
        """Where along its path it calls next. It is done with a stop at which it has stood long enough."""
        stop = next((x for x in self.path.stops if x > self.called_at), math.inf)
        if stop - self.nose < _ARRIVED and self.stood >= self.stock.dwell:
            self.called_at, stop = stop + _ARRIVED, math.inf
        return stop

    def drive(self, room: float, stop: float, *, runs_out: bool = False) -> None:
        """Set its speed, for so many metres of room and for its next stop.

        One that `runs_out` of sight before the end of its path does not slow down for that.
        """
        stock = self.stock
        goal = min(stop - self.nose, math.inf if runs_out else self.left)
        speed = min(self.speed + stock.acceleration * MOVE_SECONDS, self._limit(), self._stopping_speed(goal))
        braked = max(self._stopping_speed(room), self.speed - stock.hardest_braking * MOVE_SECONDS)
        self.speed = max(min(speed, braked, min(self.left, room + _GAP) / MOVE_SECONDS), 0.0)
        self.stood = 0.0 if self.speed else self.stood + MOVE_SECONDS

    def look_out(self, boxes: Broadphase, own: int) -> tuple[float, int]:
        """Return the metres that it can go, and the box that it has to brake for, or `NO_BOX`."""
        first = int(self.nose / STEP) + 1
        poses = self.path.sweep[first : first + math.ceil(self.sight / STEP)]
        blocked, obstacle = first_blocked(boxes, poses, self.stock.size, own)
        return (math.inf if obstacle == NO_BOX else (first + blocked - 1) * STEP - self.nose - _GAP), obstacle

    def _limit(self) -> float:
        """A limit holds until the last car has passed it."""
        first = max(int((self.nose - self.stock.length) / STEP), 0)
        limits = self.path.speeds[first : int((self.nose + self.sight) / STEP) + 1]
        return speed_for(limits, STEP * first - self.nose - self.speed * MOVE_SECONDS, self.stock.braking)

    def _stopping_speed(self, metres: float) -> float:
        """At which it covers no more than these metres, if it slows a step at each upkeep."""
        if metres < _ARRIVED:
            return 0.0
        step = self.stock.braking * MOVE_SECONDS / 2
        return min(math.sqrt(step**2 + 2 * self.stock.braking * metres) - step, metres / MOVE_SECONDS)


@kernel
def speed_for(limits: Floats, gap: float, braking: float) -> float:
    """From which a train can slow to each limit in time. They lie a `STEP` apart, from `gap` metres on."""
    square = math.inf
    for i in range(len(limits)):
        square = min(square, limits[i] ** 2 + 2 * braking * max(gap + STEP * i, 0.0))
    return math.sqrt(square)
