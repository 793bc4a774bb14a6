"""Which trains there are. They come and go out of the players' sight, and no two have paths that meet."""

import math
from collections.abc import Iterable
from weakref import WeakKeyDictionary

import numpy as np

from sim.convoys import CONVOY, MOVE_SECONDS, X, Z, first_blocked, set_convoy
from sim.core import WorldCore
from sim.physics.body import STEPS_PER_SECOND, UPKEEP_STEPS
from sim.physics.broadphase import NO_BOX, Broadphase
from sim.railway.booms import Booms
from sim.railway.drawn import Drawn, Piece
from sim.railway.network import RailNetwork
from sim.railway.path import STEP, STOP, Path, in_frame
from sim.railway.signals import TramSignals
from sim.railway.stock import STOCK
from sim.railway.trains import Train
from terrain.arrays import Floats, Records, lengths
from terrain.sampling.rail_records import BOOM, RAIL_EDGE, TRAM

MOST_TRAINS = 8
# A train vanishes at this many times the traffic's radius.
_VANISHING = 1.3
# In seconds: between tries to start a train, and to lengthen a path.
_STARTING, _LENGTHENING = 10, 2
# A try is made for each so many metres of a kind's lines, and at most so many.
_LINE_FOR_A_TRY, _MOST_TRIES = 1200.0, 3
# A path is lengthened when it has fewer metres left, so that a train need not brake.
_SHORT_PATH = 600.0
# In seconds of standing. An ambient car that waits for a tram and blocks it vanishes after the first, and
# any in its way after the second. After the third, the train does.
_DEADLOCK, _JAM, _GIVING_UP = 8.0, 120.0, 240.0
# A standing car that is within these metres of a tram's side may be waiting for it.
_WAITING_ROOM = 6.0


class Railway:
    """The first of the world's `convoys` are its trains, and the rest are the booms that are down."""

    def __init__(self, world: WorldCore) -> None:
        self.world = world
        self.trains: list[Train] = []
        self.made = 0
        self.keys: list[int] = []
        """Of the traffic tiles that had rails at the last upkeep."""
        self._network: RailNetwork | None = None
        self._drawn: Drawn | None = None
        self._signals: tuple[Records, WeakKeyDictionary[Path, TramSignals]] = None, WeakKeyDictionary()
        self.booms = Booms(np.zeros(0, BOOM), world.frame, {})

    def stop(self) -> None:
        self.trains, self.made, self.booms.swings = [], 0, {}
        self.use_tiles([])
        self.post()

    def use_tiles(self, keys: list[int]) -> None:
        """Run on those of the traffic's tiles."""
        tiles = [self.world.traffic.tiles[key] for key in keys if key in self.world.traffic.tiles]
        booms = np.concatenate([np.zeros(0, BOOM), *(tile.booms for tile in tiles)])
        self._drawn = None
        self.keys, self.booms = keys, Booms(booms, self.world.frame, self.booms.swings)
        rails = np.concatenate([np.zeros(0, RAIL_EDGE), *(tile.rails for tile in tiles)])
        self._network = RailNetwork(rails) if len(rails) else None

    def carry(self) -> None:
        """Into the world's new frame."""
        self.booms = Booms(self.booms.records, self.world.frame, self.booms.swings)
        for train in self.trains:
            train.path = Path(train.path.rows, train.stock, self.world.frame)
        self.post(self.progress())

    def take(self, other: "Railway", trains: Iterable[Train]) -> None:
        """Take over some trains of another region."""
        progress = {
            x: done for each in (self, other) for x, done in zip(each.trains, each.progress(), strict=True)
        }
        for train in list(trains):
            other.trains.remove(train)
            train.path = Path(train.path.rows, train.stock, self.world.frame)
            if len(self.trains) < MOST_TRAINS and self._is_free(train.path, train.nose):
                if any(own.number == train.number for own in self.trains):
                    train.number = self.made + other.made + len(self.trains) + 1
                self.trains.append(train)
        self.made = max([self.made, *(train.number for train in self.trains)])
        if not self.keys:
            self.use_tiles(other.keys)
        for each in (self, other):
            each.post([progress[train] for train in each.trains])

    def progress(self) -> list[tuple[int, bool, float, float]]:
        """For each train: the steps that it has taken since the upkeep, whether it is held, and where by."""
        rows = self.world.convoys[: len(self.trains)]
        return [(x["taken"].item(), x["is_held"].item(), x["obstacle"][0], x["obstacle"][1]) for x in rows]

    def post(self, progress: Iterable[tuple[int, bool, float, float]] = ()) -> None:
        """Give the stepper each train's next move, and the booms that are down."""
        lowered = self.booms.lowered
        convoys = np.zeros(len(self.trains) + len(lowered), CONVOY)
        for convoy, train in zip(convoys, self.trains, strict=False):
            poses, count = (
                train.path.cars(train.nose, train.nose + train.speed * MOVE_SECONDS),
                train.stock.cars,
            )
            set_convoy(convoy, poses[:count], poses[count:], train.stock.size)
        for convoy, (pose, size) in zip(
            convoys[len(self.trains) :], map(self.booms.box, lowered), strict=True
        ):
            set_convoy(convoy, pose, pose, size)
        for convoy, (taken, is_held, *obstacle) in zip(convoys, progress, strict=False):
            convoy["taken"], convoy["is_held"], convoy["obstacle"] = taken, is_held, obstacle
        self.world.convoys, self._drawn = convoys, None

    def keep_up(self, centres: Floats) -> None:
        """Run the trains about some points (x, z) until the next upkeep."""
        world = self.world
        keys = sorted(key for key, tile in world.traffic.tiles.items() if len(tile.rails))
        is_fresh = set(keys).isdisjoint(self.keys)
        if keys != self.keys:
            self.use_tiles(keys)
        if not (keys or len(world.convoys)):
            return
        boxes, rng = world.context().boxes, np.random.default_rng([world.traffic.settings.seed, world.steps])
        convoys = dict(zip(self.trains, world.convoys, strict=False))
        for train, convoy in convoys.items():
            train.nose += train.speed * MOVE_SECONDS * int(convoy["taken"]) / UPKEEP_STEPS
        for train, convoy in convoys.items():
            self._run(train, convoy, centres, boxes, rng)
        if is_fresh or self._is_time(_STARTING):
            self._start_trains(centres, boxes, rng, is_fresh)
        cars = world.traffic.roads.cars
        self.booms.work(self.trains, cars[cars["serial"] > 0] if self.trains else cars[:0], boxes, world.time)
        self.post()

    def pieces(self) -> tuple[list[Piece], Floats]:
        """Return what is drawn, and for each the nine numbers with which a body's record begins."""
        self._drawn = self._drawn or Drawn(self.trains, self.world.convoys, self.booms)
        return self._drawn.pieces, self._drawn.states(self.world.time)

    def _is_time(self, period: int) -> bool:
        return self.world.steps % (period * STEPS_PER_SECOND) == 0

    def _is_free(self, path: Path, nose: float, but: Train | None = None) -> bool:
        return not any(path.meets(nose, x.path, x.nose) for x in self.trains if x is not but)

    def _run(
        self, train: Train, convoy: Records, centres: Floats, boxes: Broadphase, rng: np.random.Generator
    ) -> None:
        radius, stood = self.world.traffic.settings.radius, train.stood + MOVE_SECONDS
        distance = _distances(convoy["poses"][: train.stock.cars], centres).min()
        if distance > radius * (1.0 if train.is_at_end else _VANISHING) or stood > _GIVING_UP:
            self.trains.remove(train)
            return
        if train.left < _SHORT_PATH and self._is_time(_LENGTHENING):
            self._lengthen(train, rng)
        train.speed *= not convoy["is_held"]
        runs_out = _distances(train.path.sweep[-1:], centres)[0] > radius + train.stock.length
        obstacle = train.drive(boxes, int(convoy["box"]), self._to_red(train), runs_out=runs_out)
        if convoy["is_held"]:
            train.stood = stood
            self._clear_way(train, convoy["obstacle"])
        elif obstacle != NO_BOX:
            self._clear_way(train, np.array([boxes.records[obstacle][name] for name in ("x", "z")]))

    def _to_red(self, train: Train) -> float:
        if train.kind != TRAM:
            return math.inf
        nodes = self.world.traffic.roads.network.nodes
        if self._signals[0] is not nodes:
            self._signals = nodes, WeakKeyDictionary()
        known = self._signals[1]
        if train.path not in known:
            known[train.path] = TramSignals.along(train.path, nodes)
        braking_distance = train.speed**2 / (2 * train.stock.hardest_braking)
        return known[train.path].room(train.nose, braking_distance, self.world.time)

    def _clear_way(self, train: Train, obstacle: Floats) -> None:
        """Neither a tram nor an ambient car can back up."""
        if train.stood > _DEADLOCK:
            cars = self.world.traffic.roads.cars
            is_it = np.hypot(cars["x"] - obstacle[0], cars["z"] - obstacle[1]) < cars["width"] / 2
            room = train.stock.size[0] / 2 + _WAITING_ROOM
            for slot in np.flatnonzero(is_it & (cars["waited"] > 0)).tolist():
                car = cars[slot]
                bumper = obstacle + car["length"] * np.array(
                    [math.sin(car["heading"]), -math.cos(car["heading"])]
                )
                poses = train.path.cars(train.nose)
                before, after = (_distances(poses, x[None]).min() for x in (obstacle, bumper))
                if (after < min(room, before + car["length"] / 2)) or train.stood > _JAM:
                    car["serial"] = 0

    def _lengthen(self, train: Train, rng: np.random.Generator) -> None:
        """Onward, or from a terminus back."""
        path, stock = train.path, train.stock
        first = max(int(np.searchsorted(path.along, train.nose - stock.length)) - 1, 0)
        rows, passed = path.rows[first:], float(path.along[first])
        if self._network is None:
            return
        if (longer := self._network.onward(rows, train.kind, rng)) is not None:
            new = Path(longer, stock, self.world.frame)
            if self._is_free(new, train.nose - passed, train):
                train.path, train.nose, train.called_at = new, train.nose - passed, train.called_at - passed
        elif train.is_at_end and train.stood >= stock.dwell:
            back = rows[::-1].copy()
            back[:, STOP] = np.nan
            if (longer := self._network.onward(back, train.kind, rng)) is not None:
                new = Path(longer, stock, self.world.frame)
                if self._is_free(new, stock.length, train):
                    # Under another number, since its cars change their order. It keeps its colour.
                    self.made += 1 + (train.number - self.made - 1) % len(stock.colors)
                    train.number, train.path, train.nose = self.made, new, stock.length
                    train.called_at, train.stood = 2 * stock.length, 0.0

    def _start_trains(
        self, centres: Floats, boxes: Broadphase, rng: np.random.Generator, is_fresh: bool
    ) -> None:
        if (network := self._network) is None:
            return
        points = in_frame(np.concatenate([network.edges["start"], network.edges["end"]]), self.world.frame)
        gaps = lengths(points[:, None] - centres).min(axis=1).reshape(2, -1).min(axis=0)
        is_near = gaps - network.metres / 2 < self.world.traffic.settings.radius
        for kind, stock in STOCK.items():
            metres = network.metres * (is_near & (network.edges["stock"] == kind))
            for _ in range(min(math.ceil(metres.sum() / 2 / _LINE_FOR_A_TRY), _MOST_TRIES)):
                if len(self.trains) < MOST_TRAINS and (is_fresh or rng.random() < _STARTING / stock.headway):
                    edge = int(rng.choice(len(metres), p=metres / metres.sum()))
                    if (
                        rows := network.through(edge ^ int(network.edges["sense"][edge] < 0), rng)
                    ) is not None:
                        self._start(kind, Path(rows, stock, self.world.frame), centres, boxes, rng, is_fresh)

    def _start(
        self,
        kind: int,
        path: Path,
        centres: Floats,
        boxes: Broadphase,
        rng: np.random.Generator,
        is_fresh: bool,
    ) -> None:
        """Just out of sight, or anywhere if the players have only just come."""
        stock, radius = path.stock, self.world.traffic.settings.radius
        if path.length < 3 * stock.length:
            return
        distances = _distances(path.sweep, centres)
        if not len(near := STEP * np.flatnonzero(distances < radius)):
            return
        nose = float(rng.uniform(near[0], (near[0] + near[-1]) / 2) if is_fresh else near[0])
        nose = min(max(nose, stock.length), path.length - stock.length)
        cars = path.cars(nose)
        is_hidden = is_fresh or _distances(cars, centres).min() > radius - 2 * stock.length
        if (
            is_hidden
            and first_blocked(boxes, cars, stock.size, NO_BOX)[1] == NO_BOX
            and self._is_free(path, nose)
        ):
            self.made += 1
            # Slowly, since the booms ahead of it are still up.
            train = Train(self.made, kind, path, nose, 0.0 if is_fresh else stock.top_speed / 3, nose)
            train.drive(boxes, NO_BOX)
            self.trains.append(train)


def _distances(poses: Floats, centres: Floats) -> Floats:
    """From each pose to the nearest centre."""
    return np.asarray(lengths(poses[:, None, [X, Z]] - centres).min(axis=1, initial=math.inf))
