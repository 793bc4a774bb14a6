"""Trains and the booms of level crossings in a snapshot."""

import math
from typing import Annotated

import numpy as np
from pydantic import Field

from earth_view.saving.bodies import OMITTED_IF_EMPTY, Count
from earth_view.worlds.world import EarthWorld
from sim.physics.body import UPKEEP_STEPS
from sim.railway.dispatch import MOST_TRAINS
from sim.railway.path import Path
from sim.railway.stock import STOCK
from sim.railway.trains import Train
from sim.specs import Model
from sim.traffic.tramways import LONGEST_WAY
from terrain.errors import InvalidInputError
from terrain.geodesy.mercator import HALF_WORLD

_Bounded = Annotated[float, Field(ge=-2 * HALF_WORLD, le=2 * HALF_WORLD)]
_Share = Annotated[float, Field(ge=0, le=1)]
_Steps = Annotated[int, Field(ge=0, le=2 * LONGEST_WAY)]
# In metres. No path is a tenth as long.
_LONGEST_PATH = 100_000.0
_MOTION = "nose", "speed", "called_at", "stood"


class _SavedTrain(Model):
    number: Count
    kind: Annotated[int, Field(ge=min(STOCK), le=max(STOCK))]
    path: Annotated[
        list[tuple[_Bounded, _Bounded, _Bounded, _Bounded | None, _Share | None]], Field(min_length=2)
    ]
    """Map x, map y and height, with the speed limit and the stop of the piece that ends there."""
    nose: _Bounded
    speed: Annotated[float, Field(ge=0, le=100)]
    called_at: _Bounded
    stood: _Bounded
    way: Annotated[tuple[_Steps, _Steps, _Steps] | tuple[()], OMITTED_IF_EMPTY] = ()
    progress: tuple[Annotated[int, Field(ge=0, le=UPKEEP_STEPS)], bool, _Bounded, _Bounded]


class SavedRailway(Model):
    tiles: list[Count]
    made: Count
    trains: Annotated[list[_SavedTrain], Field(max_length=MOST_TRAINS)]
    booms: list[tuple[str, bool, float]]
    """The key of each that is not up, as text which JavaScript does not round, and its last swing."""


def save_railway(world: EarthWorld, with_trains: bool) -> SavedRailway | None:
    railway = world.railway
    if not (with_trains and (railway.keys or railway.made)):
        return None
    trains = [_save_train(*each) for each in zip(railway.trains, railway.progress(), strict=True)]
    booms = [(str(key), *swing) for key, swing in railway.booms.swings.items()]
    return SavedRailway(tiles=railway.keys, made=railway.made, trains=trains, booms=booms)


def load_railway(saved: SavedRailway, world: EarthWorld) -> None:
    railway = world.railway
    railway.use_tiles(list(saved.tiles))
    keys = {str(key): key for key in railway.booms.keys}
    railway.booms.swings = {keys[key]: (is_down, since) for key, is_down, since in saved.booms if key in keys}
    railway.made, railway.trains = saved.made, [_train(train, world) for train in saved.trains]
    railway.post(train.progress for train in saved.trains)


def _save_train(train: Train, progress: tuple[int, bool, float, float]) -> _SavedTrain:
    way = tuple(train.state.way.tolist())
    return _SavedTrain(
        **{name: train.state[name].item() for name in _MOTION},
        number=train.number,
        kind=train.kind,
        path=_rows(train.path),
        way=way if any(way) else (),
        progress=progress,
    )


def _rows(path: Path) -> list[tuple[float | None, ...]]:
    return [tuple(value if math.isfinite(value) else None for value in row) for row in path.rows.tolist()]


def _train(saved: _SavedTrain, world: EarthWorld) -> Train:
    rows = np.array(saved.path, float)
    rows[:, 3] = np.nan_to_num(rows[:, 3], nan=np.inf, posinf=np.inf)
    path = Path(rows, STOCK[saved.kind], world.frame)
    if not (0 <= saved.nose <= path.length + 1 and path.stock.length <= path.length < _LONGEST_PATH):
        raise InvalidInputError(f"railway.trains: train {saved.number} is not on its path")
    train = Train(saved.number, saved.kind, path, saved.nose)
    train.state.way = saved.way or 0
    for name in _MOTION:
        train.state[name] = getattr(saved, name)
    return train
