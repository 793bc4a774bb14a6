"""Trains on their paths, and the table in which kernels see them all."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sim.convoys import MOST_PIECES
from sim.physics.broadphase import NO_BOX
from sim.railway.path import Path
from sim.railway.stock import STOCK, RollingStock
from sim.railway.streets import TRAM_LINE, StreetRun
from terrain.arrays import Floats, Ints, Record, Records
from terrain.kernels.jit import by_reference
from terrain.kernels.records import with_attributes
from terrain.sampling.boxes import SLAB
from terrain.sampling.rail_records import TRAM

# In metres: as good as nothing.
ARRIVED = 0.01
_OF_STOCK = "length", "top_speed", "acceleration", "braking", "hardest_braking", "dwell"
_RANGES = "points", "steps", "stops", "lines"
# Its `nose` was so many metres along a path of some `path_length` at the last upkeep, and it has a `speed`
# until the next. It has no stop left up to `called_at`, and has `stood` for some seconds. A tram's `way` is
# how many steps beyond its nose it has taken, has reserved, and wishes for. Its first `box` is `distance`
# metres from the players, and it brakes for the box `obstacle`. One that `runs_out` of their sight before the
# end of its path does not slow down for that. The last fields are its ranges in the table's other arrays.
TRAIN_STATE = with_attributes(
    np.dtype(
        [
            *((name, "f8") for name in ("nose", "speed", "called_at", "stood", "path_length", "distance")),
            *((name, "f8") for name in ("car_length", "width", "height", *_OF_STOCK)),
            *((name, "i8") for name in ("cars", "box", "obstacle")),
            ("way", "i8", 3),
            *((name, "?") for name in ("is_tram", "is_held", "runs_out")),
            *((name, "i8", 2) for name in _RANGES),
        ],
        align=True,
    )
)


class Train:
    def __init__(self, number: int, kind: int, path: Path, nose: float) -> None:
        """`kind` is the key of its stock."""
        self.number, self.kind, self.path = number, kind, path
        self.state: Record = np.zeros(1, TRAIN_STATE)[0]
        """It is a row of the table, once that has been made."""
        state, stock = self.state, self.stock
        state.nose = state.called_at = nose
        (state.car_length, state.width, state.height), state.cars = stock.size, stock.cars
        state.box, state.is_tram = NO_BOX, kind == TRAM
        for name in _OF_STOCK:
            state[name] = getattr(stock, name)

    @property
    def stock(self) -> RollingStock:
        return STOCK[self.kind]

    @property
    def nose(self) -> float:
        return float(self.state.nose)

    @property
    def left(self) -> float:
        return self.path.length - self.nose


@by_reference
class TrainTable(NamedTuple):
    """Each array has the rows of one train after those of the other. See `Path` and `StreetRun`."""

    trains: Records
    along: Floats
    points: Floats
    sweep: Floats
    speeds: Floats
    boxes: Records
    berths: Ints
    stops: Floats
    lines: Records
    poses: Floats
    """Room for those of one train."""

    @classmethod
    def of(cls, trains: Sequence[Train], runs: Sequence[StreetRun]) -> "TrainTable":
        """Move the states of some trains into a new table."""
        states, paths, ends = np.zeros(len(trains), TRAIN_STATE), [x.path for x in trains], [0] * len(_RANGES)
        for row, (train, path, run) in enumerate(zip(trains, paths, runs, strict=True)):
            states[row] = train.state
            train.state = states[row]
            train.state.path_length = path.length
            for i, count in enumerate((len(path.along), len(path.sweep), len(path.stops), len(run.lines))):
                train.state[_RANGES[i]], ends[i] = (ends[i], ends[i] + count), ends[i] + count
        return cls(
            trains=states,
            along=np.concatenate([np.zeros(0), *(x.along for x in paths)]),
            points=np.concatenate([np.zeros((0, 3)), *(x.points for x in paths)]),
            sweep=np.concatenate([np.zeros((0, 5)), *(x.sweep for x in paths)]),
            speeds=np.concatenate([np.zeros(0), *(x.speeds for x in paths)]),
            boxes=np.concatenate([np.zeros(0, SLAB), *(x.boxes for x in runs)]),
            berths=np.concatenate([np.zeros(0, np.int64), *(x.berths for x in runs)]),
            stops=np.array([stop for x in paths for stop in x.stops], float),
            lines=np.concatenate([np.zeros(0, TRAM_LINE), *(x.lines for x in runs)]),
            poses=np.zeros((2 * MOST_PIECES, 5)),
        )
