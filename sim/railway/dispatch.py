"""Which trains there are. They come and go out of the players' sight, and no two have paths that meet."""

import math
from collections.abc import Iterable
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from sim.convoys import CONVOY, MOVE_SECONDS, X, Z, first_blocked, set_convoy
from sim.core import WorldCore
from sim.physics.body import STEPS_PER_SECOND, UPKEEP_STEPS
from sim.physics.broadphase import NO_BOX, Broadphase
from sim.railway.booms import Booms
from sim.railway.drawn import Drawn, Piece
from sim.railway.network import RailNetwork
from sim.railway.path import STEP, STOP, Path, in_frame, nearest_gap
from sim.railway.stock import STOCK
from sim.railway.trains import Train
from sim.railway.turns import StreetRun, Streets
from sim.traffic.ambient import out_of_sight
from sim.traffic.tramways import Tramways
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
# In seconds of standing. An ambient car that waits for a train other than a tram and blocks it vanishes after
# the first. After the second, any train does that is out of sight.
_DEADLOCK, _GIVING_UP = 8.0, 240.0
# A tram that has stood for these seconds is waiting for something else than its passengers or a light.
_HELD_UP = 75.0
# A standing car that is within these metres of a train's side may be waiting for it.
_WAITING_ROOM = 6.0
# In metres: a try on a track this near to the way of a running train is given up at once.
_SAME_TRACK = 1.5


class _Dice:
    """Most upkeeps need no chance, and a generator takes as long to seed as a train to drive."""

    def __init__(self, *seeds: int) -> None:
        self._seeds = seeds

    @cached_property
    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self._seeds)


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
        self._ends: Floats | None = None
        self._streets: Streets | None = None
        self._runs = WeakKeyDictionary[Path, StreetRun]()
        self.booms = Booms(np.zeros(0, BOOM), world.frame, {})

    def stop(self) -> None:
        self.trains, self.made, self.booms.swings = [], 0, {}
        self.use_tiles([])
        self.post()

    def use_tiles(self, keys: list[int]) -> None:
        """Run on those of the traffic's tiles."""
        tiles = [self.world.traffic.tiles[key] for key in keys if key in self.world.traffic.tiles]
        booms = np.concatenate([np.zeros(0, BOOM), *(tile.booms for tile in tiles)])
        self._drawn = self._ends = None
        self.keys, self.booms = keys, Booms(booms, self.world.frame, self.booms.swings)
        rails = np.concatenate([np.zeros(0, RAIL_EDGE), *(tile.rails for tile in tiles)])
        self._network = RailNetwork(rails) if len(rails) else None

    def carry(self) -> None:
        """Into the world's new frame."""
        self.booms, self._ends = Booms(self.booms.records, self.world.frame, self.booms.swings), None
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
        """Give the stepper each train's next move and the booms that are down, and drivers the tramways."""
        lowered, convoys = self.booms.lowered, self.world.convoys
        if len(convoys) == len(self.trains) + len(lowered):
            # The stepper's table of pools holds for as long as they stay where they are.
            convoys.view(np.uint8).fill(0)
        else:
            convoys = np.zeros(len(self.trains) + len(lowered), CONVOY)
        for row, train in enumerate(self.trains):
            poses = train.path.cars(train.nose, train.nose + train.speed * MOVE_SECONDS)
            set_convoy(convoys, row, poses, train.stock.size)
        for row, (pose, size) in enumerate(map(self.booms.box, lowered), len(self.trains)):
            set_convoy(convoys, row, pose.repeat(2, axis=0), size)
        for (taken, is_held, *obstacle), convoy in zip(progress, convoys, strict=False):
            convoy["taken"], convoy["is_held"], convoy["obstacle"] = taken, is_held, obstacle
        self.world.convoys, self._drawn = convoys, None
        self._lay_tramways()

    def keep_up(self, centres: Floats) -> None:
        """Run the trains about some points (x, z) until the next upkeep."""
        world = self.world
        keys = sorted(key for key, tile in world.traffic.tiles.items() if len(tile.rails))
        is_fresh = set(keys).isdisjoint(self.keys)
        if keys != self.keys:
            self.use_tiles(keys)
        may_start = bool(keys) and (is_fresh or self._is_time(_STARTING))
        if not (may_start or len(world.convoys)):
            return
        boxes, dice = world.context().boxes, _Dice(world.traffic.settings.seed, world.steps)
        convoys = list(zip(self.trains, world.convoys, strict=False))
        for train, convoy in convoys:
            train.nose += train.speed * MOVE_SECONDS * int(convoy["taken"]) / UPKEEP_STEPS
        for train, convoy in convoys:
            self._run(train, convoy, centres, boxes, dice)
        if may_start:
            self._start_trains(centres, boxes, dice.rng, is_fresh)
        self.booms.work(self.trains, world.traffic.roads.cars, boxes, world.time)
        self.post()

    def is_held_up(self, box: int) -> bool:
        """Whether a box is that of a tram which has stood for longer than any stop or red light takes."""
        trains = zip(self.trains, self.world.convoys["box"].tolist(), strict=False)
        return any(own == box and x.kind == TRAM and x.stood > _HELD_UP for x, own in trains)

    def pieces(self) -> tuple[list[Piece], Floats]:
        """Return what is drawn, and for each the nine numbers with which a body's record begins."""
        self._drawn = self._drawn or Drawn(self.trains, self.world.convoys, self.booms)
        return self._drawn.pieces, self._drawn.states(self.world.time)

    def _is_time(self, period: int) -> bool:
        return self.world.steps % (period * STEPS_PER_SECOND) == 0

    def _is_free(self, path: Path, nose: float, but: Train | None = None) -> bool:
        return not any(path.meets(nose, x.path, x.nose) for x in self.trains if x is not but)

    def _run(self, train: Train, convoy: Records, centres: Floats, boxes: Broadphase, dice: _Dice) -> None:
        settings, stood, is_held = self.world.traffic.settings, train.stood + MOVE_SECONDS, convoy["is_held"]
        reach = settings.radius * (1.0 if train.is_at_end else _VANISHING)
        distance = nearest_gap(convoy["poses"][: train.stock.cars], centres)
        if distance > (out_of_sight(settings) if stood > _GIVING_UP else reach):
            self.trains.remove(train)
            return
        if train.left < _SHORT_PATH and self._is_time(_LENGTHENING):
            self._lengthen(train, dice.rng)
        train.speed *= not is_held
        runs_out = nearest_gap(train.path.sweep[-1:], centres) > settings.radius + train.stock.length
        obstacle = self._drive(train, boxes, int(convoy["box"]), runs_out=runs_out)
        if is_held:
            train.stood = stood
        if train.kind != TRAM and train.stood > _DEADLOCK and (is_held or obstacle != NO_BOX):
            x, z = convoy["obstacle"] if is_held else boxes.records[obstacle][["x", "z"]].item()
            self._clear_way(train, np.array([x, z]))

    def _drive(self, train: Train, boxes: Broadphase, own: int, *, runs_out: bool = False) -> int:
        """Set a train's speed, and return the box that it brakes for, or `NO_BOX`."""
        stop, (room, obstacle) = train.next_stop(), train.look_out(boxes, own)
        if train.kind == TRAM:
            run, roads = self._street_run(train.path), self.world.traffic.roads
            room = min(room, run.take_turn(train, roads, (stop - train.nose, room), self.world.time))
        train.drive(room, stop, runs_out=runs_out)
        return obstacle

    def _street_run(self, path: Path) -> StreetRun:
        nodes = self.world.traffic.roads.network.nodes
        if self._streets is None or self._streets.nodes is not nodes:
            self._streets = Streets(nodes)
            self._runs.clear()
        if (run := self._runs.get(path)) is None:
            run = self._runs[path] = StreetRun.of(path, self._streets)
        return run

    def _lay_tramways(self) -> None:
        traffic, trams = self.world.traffic, [train for train in self.trains if train.kind == TRAM]
        if len(trams) != len(traffic.roads.trams.ways):
            traffic.roads = traffic.roads._replace(trams=Tramways.with_room_for(len(trams)))
        for slot, tram in enumerate(trams):
            self._street_run(tram.path).lay(tram, traffic.roads.trams, slot)

    def _clear_way(self, train: Train, obstacle: Floats) -> None:
        """Neither a train nor an ambient car can back up."""
        cars, poses = self.world.traffic.roads.cars, train.path.cars(train.nose)
        is_it = np.hypot(cars["x"] - obstacle[0], cars["z"] - obstacle[1]) < cars["width"] / 2
        for slot in np.flatnonzero(is_it & (cars["waited"] > 0)).tolist():
            car = cars[slot]
            bumper = obstacle + car["length"] * np.array(
                [math.sin(car["heading"]), -math.cos(car["heading"])]
            )
            before, after = (nearest_gap(poses, x[None]) for x in (obstacle, bumper))
            if after < min(train.stock.size[0] / 2 + _WAITING_ROOM, before + car["length"] / 2):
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
        if self._ends is None:
            self._ends = in_frame(network.edges["start"], self.world.frame)
        gaps = lengths(self._ends[:, None] - centres).min(axis=1)
        is_near = (
            np.minimum(gaps[::2], gaps[1::2]).repeat(2) - network.metres / 2
            < self.world.traffic.settings.radius
        )
        for kind, stock in STOCK.items():
            metres = network.metres * (is_near & (network.edges["stock"] == kind))
            for _ in range(min(math.ceil(metres.sum() / 2 / _LINE_FOR_A_TRY), _MOST_TRIES)):
                if len(self.trains) < MOST_TRAINS and (is_fresh or rng.random() < _STARTING / stock.headway):
                    edge = int(rng.choice(len(metres), p=metres / metres.sum()))
                    edge ^= int(network.edges["sense"][edge] < 0)
                    if (
                        not self._is_in_use(self._ends[edge])
                        and (rows := network.through(edge, rng)) is not None
                    ):
                        self._start(kind, Path(rows, stock, self.world.frame), centres, boxes, rng, is_fresh)

    def _is_in_use(self, point: Floats) -> bool:
        """Whether a train has yet to pass a point (x, z)."""
        return any(nearest_gap(x.path.ahead_of(x.nose), point[None]) < _SAME_TRACK for x in self.trains)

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
        if not self._is_free(path, nose):
            return
        # Slowly, since the booms ahead of it are still up.
        train = Train(self.made + 1, kind, path, nose, 0.0 if is_fresh else stock.top_speed / 3, nose)
        if kind == TRAM and not self._put_at_berth(train):
            return
        cars = path.cars(train.nose)
        is_hidden = is_fresh or nearest_gap(cars, centres) > radius - 2 * stock.length
        if is_hidden and first_blocked(boxes, cars, stock.size, NO_BOX)[1] == NO_BOX:
            self.made += 1
            self._drive(train, boxes, NO_BOX)
            self.trains.append(train)

    def _put_at_berth(self, tram: Train) -> bool:
        """Move a new tram back to where it can stand, and return whether that is free."""
        run = self._street_run(tram.path)
        tram.nose = tram.called_at = run.berth_before(max(tram.nose, tram.stock.length + STEP))
        tram.speed = 0.0
        is_clear = tram.nose >= tram.stock.length and run.is_clear(tram, self.world.traffic.roads)
        return is_clear and self._is_free(tram.path, tram.nose)


def _distances(poses: Floats, centres: Floats) -> Floats:
    """From each pose to the nearest centre."""
    return np.asarray(lengths(poses[:, None, [X, Z]] - centres).min(axis=1, initial=math.inf))
