"""Which trains there are. They come and go out of the players' sight, and no two have paths that meet."""

import math
from collections.abc import Iterable
from weakref import WeakKeyDictionary

import numpy as np

from sim.convoys import CONVOY, MOVE_SECONDS, X, Z, first_blocked, set_convoy
from sim.core import WorldCore
from sim.physics.body import STEPS_PER_SECOND
from sim.physics.broadphase import NO_BOX, Broadphase
from sim.railway.booms import Booms
from sim.railway.drawn import Drawn, Piece
from sim.railway.driving import catch_up, drive_trains, post_trains
from sim.railway.network import RailNetwork
from sim.railway.path import STEP, STOP, Path, in_frame, nearest_gap
from sim.railway.stock import STOCK
from sim.railway.streets import StreetRun, TramLanes
from sim.railway.trains import ARRIVED, Train, TrainTable
from sim.railway.turns import move_to_berth
from sim.traffic.ambient import out_of_sight
from sim.traffic.tramways import Tramways
from terrain.arrays import Floats, Record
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
        self._streets: TramLanes | None = None
        self._table: tuple[object, TrainTable] | None = None
        self._lacks_tiles = False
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
        self._lacks_tiles = len(tiles) < len(keys)
        self.keys, self.booms = keys, Booms(booms, self.world.frame, self.booms.swings)
        rails = np.concatenate([np.zeros(0, RAIL_EDGE), *(tile.rails for tile in tiles)])
        is_in_tunnel = [np.isin(np.arange(len(tile.rails)), tile.tunnels) for tile in tiles]
        self._network = RailNetwork(rails, np.concatenate(is_in_tunnel)) if len(rails) else None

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
            if not self._is_free(train.path, train.nose):
                # Paths reach far beyond the players' sight, and are lengthened again where they can be.
                for own in (train, *self.trains):
                    own.path = own.path.cut(own.nose + _SHORT_PATH, self.world.frame)
            if len(self.trains) < MOST_TRAINS and self._is_free(train.path, train.nose):
                self.made = max(self.made, train.number)
                if any(own.number == train.number for own in self.trains):
                    self._renumber(train)
                self.trains.append(train)
        self.booms.swings = other.booms.swings | self.booms.swings
        self.use_tiles(sorted({*self.keys, *other.keys}))
        for each in (self, other):
            each.post([progress[train] for train in each.trains])

    def progress(self) -> list[tuple[int, bool, float, float]]:
        """For each train: the steps that it has taken since the upkeep, whether it is held, and where by."""
        rows = self.world.convoys[: len(self.trains)]
        return [(x["taken"].item(), x["is_held"].item(), x["obstacle"][0], x["obstacle"][1]) for x in rows]

    def post(
        self, progress: Iterable[tuple[int, bool, float, float]] = (), table: TrainTable | None = None
    ) -> None:
        """Give the stepper each train's next move and the booms that are down, and drivers the tramways."""
        lowered, convoys = self.booms.lowered, self.world.convoys
        if len(convoys) == len(self.trains) + len(lowered):
            # The stepper's table of pools holds for as long as they stay where they are.
            convoys.view(np.uint8).fill(0)
        else:
            convoys = np.zeros(len(self.trains) + len(lowered), CONVOY)
        traffic, trams = self.world.traffic, sum(train.kind == TRAM for train in self.trains)
        if trams != len(traffic.roads.trams.ways):
            traffic.roads = traffic.roads._replace(trams=Tramways.with_room_for(trams))
        if self.trains:
            post_trains(table or self._current_table(), convoys, traffic.roads.trams)
        for row, (pose, size) in enumerate(map(self.booms.box, lowered), len(self.trains)):
            set_convoy(convoys, row, pose.repeat(2, axis=0), size)
        for (taken, is_held, *obstacle), convoy in zip(progress, convoys, strict=False):
            convoy["taken"], convoy["is_held"], convoy["obstacle"] = taken, is_held, obstacle
        self.world.convoys, self._drawn = convoys, None

    def keep_up(self, centres: Floats, boxes: Broadphase) -> None:
        """Run the trains about some points (x, z) until the next upkeep. `boxes` may lack the newest cars."""
        world = self.world
        keys = sorted(key for key, tile in world.traffic.tiles.items() if len(tile.rails))
        is_fresh = set(keys).isdisjoint(self.keys)
        if keys != self.keys or self._lacks_tiles:
            self.use_tiles(keys)
        may_start = bool(keys) and (is_fresh or self._is_time(_STARTING))
        if not (may_start or len(world.convoys)):
            return
        roads, settings, table = world.traffic.roads, world.traffic.settings, self._current_table()
        farthest, longest = catch_up(table, world.convoys, centres)
        stuck = (
            self._drop_distant() if farthest > settings.radius or longest > _DEADLOCK - MOVE_SECONDS else []
        )
        short = [x for x in self.trains if x.left < _SHORT_PATH] if self._is_time(_LENGTHENING) else []
        if short or may_start:
            rng = np.random.default_rng([settings.seed, world.steps])
            for train in short:
                self._lengthen(train, rng)
            if may_start:
                self._start_trains(centres, rng, is_fresh)
        drive_trains(table := self._current_table(), roads, boxes, centres, settings.radius, world.time)
        for train, convoy in stuck:
            self._clear_way(train, convoy, boxes)
        self.booms.work(table, roads.cars, boxes, world.time)
        self.post(table=table)

    def is_held_up(self, box: int) -> bool:
        """Whether a box is that of a tram which has stood for longer than any stop or red light takes."""
        trains = zip(self.trains, self.world.convoys["box"].tolist(), strict=False)
        return any(own == box and x.kind == TRAM and x.state.stood > _HELD_UP for x, own in trains)

    def pieces(self) -> tuple[list[Piece], Floats]:
        """Return what is drawn, and for each the nine numbers with which a body's record begins."""
        self._drawn = self._drawn or Drawn(self.trains, self.world.convoys, self.booms)
        return self._drawn.pieces, self._drawn.states(self.world.time)

    def _is_time(self, period: int) -> bool:
        return self.world.steps % (period * STEPS_PER_SECOND) == 0

    def _is_free(self, path: Path, nose: float, but: Train | None = None) -> bool:
        return not any(path.meets(nose, x.path, x.nose) for x in self.trains if x is not but)

    def _drop_distant(self) -> list[tuple[Train, Record]]:
        """Returns those that are left and stuck, but for trams, with their convoys."""
        settings, stuck = self.world.traffic.settings, []
        for row, train in enumerate(list(self.trains)):
            stood = train.state.stood + MOVE_SECONDS
            reach = settings.radius * (1.0 if train.left < ARRIVED else _VANISHING)
            if train.state.distance > (out_of_sight(settings) if stood > _GIVING_UP else reach):
                self.trains.remove(train)
            elif train.kind != TRAM and stood > _DEADLOCK:
                stuck.append((train, self.world.convoys[row]))
        return stuck

    def _current_table(self) -> TrainTable:
        key = [(x, x.path) for x in self.trains], self._current_streets()
        if self._table is None or self._table[0] != key:
            self._table = key, TrainTable.of(self.trains, [self._street_run(x) for x in self.trains])
        return self._table[1]

    def _current_streets(self) -> TramLanes:
        nodes = self.world.traffic.roads.network.nodes
        if self._streets is None or self._streets.nodes is not nodes:
            self._streets = TramLanes(nodes)
            self._runs.clear()
        return self._streets

    def _street_run(self, train: Train) -> StreetRun:
        streets, path = self._current_streets(), train.path
        if path not in self._runs:
            self._runs[path] = (
                StreetRun.of(path, streets) if train.kind == TRAM else StreetRun.off_the_street(path)
            )
        return self._runs[path]

    def _renumber(self, train: Train) -> None:
        """It keeps its colour."""
        train.number = self.made = self.made + 1 + (train.number - self.made - 1) % len(train.stock.colors)

    def _clear_way(self, train: Train, convoy: Record, boxes: Broadphase) -> None:
        """Neither a train nor an ambient car can back up."""
        state = train.state
        if state.stood <= _DEADLOCK or not (state.is_held or state.obstacle != NO_BOX):
            return
        seen = boxes.records[state.obstacle]
        obstacle = np.array(convoy["obstacle"] if state.is_held else (seen["x"], seen["z"]))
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
        path, stock, state = train.path, train.stock, train.state
        first = max(int(np.searchsorted(path.along, train.nose - stock.length)) - 1, 0)
        rows, passed = path.rows[first:], float(path.along[first])
        if self._network is None:
            return
        if (longer := self._network.onward(rows, train.kind, rng)) is not None:
            new = Path(longer, stock, self.world.frame)
            if self._is_free(new, train.nose - passed, train):
                train.path, state.nose, state.called_at = new, train.nose - passed, state.called_at - passed
        elif train.left < ARRIVED and state.stood >= stock.dwell:
            back = rows[::-1].copy()
            back[:, STOP] = np.nan
            if (longer := self._network.onward(back, train.kind, rng)) is not None:
                new = Path(longer, stock, self.world.frame)
                if self._is_free(new, stock.length, train):
                    # Under another number, since its cars change their order.
                    self._renumber(train)
                    train.path, state.nose = new, stock.length
                    state.called_at, state.stood = 2 * stock.length, 0.0

    def _start_trains(self, centres: Floats, rng: np.random.Generator, is_fresh: bool) -> None:
        if (network := self._network) is None:
            return
        if self._ends is None:
            self._ends = in_frame(network.edges["start"], self.world.frame)
        gaps = _distances(self._ends, centres)
        gaps = np.minimum(gaps[::2], gaps[1::2]).repeat(2) - network.metres / 2
        near = network.metres * (gaps < self.world.traffic.settings.radius)
        for kind, is_own in network.of_stock.items():
            metres, chance = np.cumsum(near * is_own), _STARTING / STOCK[kind].headway
            for _ in range(min(math.ceil(metres[-1] / 2 / _LINE_FOR_A_TRY), _MOST_TRIES)):
                if len(self.trains) < MOST_TRAINS and (is_fresh or rng.random() < chance):
                    edge = int(metres.searchsorted(rng.random() * metres[-1], "right"))
                    edge ^= int(network.edges["sense"][edge] < 0)
                    rows = None if self._is_in_use(self._ends[edge]) else network.through(edge, rng)
                    if rows is not None:
                        self._start(kind, Path(rows, STOCK[kind], self.world.frame), centres, rng, is_fresh)

    def _is_in_use(self, point: Floats) -> bool:
        """Whether a train has yet to pass a point (x, z)."""
        return any(nearest_gap(x.path.ahead_of(x.nose), point[None]) < _SAME_TRACK for x in self.trains)

    def _start(
        self, kind: int, path: Path, centres: Floats, rng: np.random.Generator, is_fresh: bool
    ) -> None:
        """Just out of sight, or anywhere if the players have only just come."""
        stock, radius = path.stock, self.world.traffic.settings.radius
        if path.length < 3 * stock.length:
            return
        distances = _distances(path.sweep[:, [X, Z]], centres)
        if not len(near := STEP * np.flatnonzero(distances < radius)):
            return
        nose = float(rng.uniform(near[0], (near[0] + near[-1]) / 2) if is_fresh else near[0])
        nose = min(max(nose, stock.length), path.length - stock.length)
        if not self._is_free(path, nose):
            return
        train = Train(self.made + 1, kind, path, nose)
        if kind == TRAM:
            run = self._street_run(train)
            is_clear = move_to_berth(train.state, run.boxes, run.berths, self.world.traffic.roads)
            if not (is_clear and self._is_free(path, train.nose)):
                return
        elif not is_fresh:
            # Slowly, since the booms ahead of it are still up.
            train.state.speed = stock.top_speed / 3
        cars = path.cars(train.nose)
        is_hidden = is_fresh or nearest_gap(cars, centres) > radius - 2 * stock.length
        if is_hidden and first_blocked(self.world.context().boxes, cars, stock.size, NO_BOX)[1] == NO_BOX:
            self.made += 1
            self.trains.append(train)


def _distances(points: Floats, centres: Floats) -> Floats:
    """From each point (x, z) to the nearest centre."""
    x, z = (points[:, axis] - centres[:, axis, None] for axis in (0, 1))
    return np.asarray(np.sqrt((x * x + z * z).min(axis=0, initial=math.inf)))
