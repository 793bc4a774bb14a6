"""Which ambient cars and pedestrians there are: they come and go by their distance from the players."""

from collections.abc import Container, Mapping
from typing import Annotated

import numpy as np
from pydantic import Field

from sim.physics.broadphase import Broadphase
from sim.specs import Model
from sim.traffic.claims import RING, TrafficState, index_claims
from sim.traffic.detours import lay_detour
from sim.traffic.following import enter_traffic, take_pose
from sim.traffic.mix import Appearance, CarMix
from sim.traffic.network import LaneNetwork, find_nodes
from sim.traffic.pedestrian_state import Pedestrians
from sim.traffic.pedestrians import population
from sim.traffic.surroundings import VANISHING, squared_gap
from terrain.arrays import Floats, Ints, Records
from terrain.geodesy.frame import Frame
from terrain.kernels.jit import kernel
from terrain.sampling.boxes import SLAB
from terrain.sampling.colliders import StaticColliders
from terrain.sampling.solids import Pair
from terrain.sampling.traffic_tile import TrafficTile

# In metres: how near to the player a car appears, and how near where the player has only just come.
_OUT_OF_MIND, _ARMS_LENGTH = 250.0, 20.0
# Stops that are tried for each car that is lacking.
_TRIES = 3
# Drivers keep to between this share of the speed limit and all of it.
_LEAST_SPEED_FACTOR = 0.88
# Unless it is given, the density of pedestrians is this many times that of cars.
_PEOPLE_TO_A_CAR = 6.0
# Where the player has only just come, pedestrians appear from this many metres.
_BESIDE_THE_PLAYER = 2.0


class TrafficSettings(Model):
    """How many ambient cars there are, within `radius` metres of the player or the fleet."""

    density: Annotated[float, Field(ge=0, le=50)] = 6.0
    """Cars for each kilometre of lane."""
    radius: Annotated[float, Field(ge=100, le=2500)] = 600.0
    limit: Annotated[int, Field(ge=0, le=2000)] = 300
    """The most cars, and also the most pedestrians."""
    pedestrians: Annotated[float, Field(ge=0, le=300)] | None = None
    """People for each kilometre of sidewalk in a town's centre. If null, it is six times `density`."""
    ferries: bool = True
    trains: bool = True
    """Trams too."""
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0


def out_of_sight(settings: TrafficSettings) -> float:
    """The metres from a player beyond which a car may appear."""
    return min(_OUT_OF_MIND, settings.radius / 2)


def pedestrian_density(settings: TrafficSettings) -> float:
    return _PEOPLE_TO_A_CAR * settings.density if settings.pedestrians is None else settings.pedestrians


class Traffic:
    def __init__(self, frame: Frame) -> None:
        self.settings = TrafficSettings(density=0)
        self.roads = TrafficState.empty(LaneNetwork.from_tiles([], frame), 0)
        self.looks: dict[int, Appearance] = {}
        """By slot."""
        self._frame = frame
        self.tiles: dict[int, TrafficTile] = {}
        self.is_fresh = True
        """The player has only just come, so cars may appear close by."""
        self.made = 0
        self.is_deserted = True
        """Likewise for pedestrians."""

    @property
    def is_on(self) -> bool:
        return len(self.roads.cars) + len(self.roads.pedestrians.people) > 0

    @property
    def walking(self) -> Ints:
        """The slots that hold a pedestrian."""
        return np.flatnonzero(self.roads.pedestrians.people["serial"])

    @property
    def slots(self) -> Ints:
        """Those that hold a car."""
        return np.flatnonzero(self.roads.cars["serial"])

    def start_over(self, settings: TrafficSettings) -> None:
        self.settings, self.is_fresh, self.is_deserted = settings, True, True
        old, slots = self.roads, settings.limit if settings.density else 0
        people = Pedestrians.with_room_for(settings.limit if pedestrian_density(settings) else 0)
        roads = TrafficState.empty(old.network, slots)
        self.roads = roads._replace(guests=old.guests, tally=old.tally, pedestrians=people)

    def greet(self) -> None:
        """Let cars and pedestrians appear close by, for a player who has only just come."""
        self.is_fresh = self.is_deserted = True

    def use(self, tiles: Mapping[int, TrafficTile], frame: Frame, network: LaneNetwork | None = None) -> None:
        """Drive on these tiles, which may be joined up already. A car whose way is cut vanishes."""
        if frame is self._frame and tiles.keys() == self.tiles.keys():
            return
        if frame is not self._frame:
            self.avoid_vehicles(np.zeros(0, SLAB))
        old, old_frame = self.roads.network, self._frame
        self._frame, self.tiles = frame, dict(tiles)
        network = network or LaneNetwork.from_tiles([tiles[key] for key in sorted(tiles)], frame)
        self.roads = self.roads._replace(network=network)
        self._renumber(self.slots, old)
        people, slots = self.roads.pedestrians.people, self.walking
        people[slots] = population.carried(
            people[slots], (old.footpaths, old_frame), (network.footpaths, frame)
        )

    def avoid_stamps(self, stamps: StaticColliders) -> None:
        if stamps is not self.roads.stamps:
            self.roads = self.roads._replace(stamps=stamps)

    def avoid_vehicles(self, boxes: Records) -> None:
        """Have the cars pass these boxes, of the type `SLAB`, rather than wait behind them."""
        known = self.roads.abandoned.boxes
        if (len(boxes) or len(known)) and not np.array_equal(boxes, known):
            self.roads = self.roads._replace(abandoned=StaticColliders.of(boxes))

    def take_cars(self, other: "Traffic", slots: Ints, keys: Container[int]) -> None:
        """Take over some cars of another, far from these, with those of its tiles that `keys` names."""
        self.use({key: tile for key, tile in other.tiles.items() if key in keys} | self.tiles, self._frame)
        roads, theirs = self.roads, other.roads
        free = np.flatnonzero(roads.cars["serial"] == 0)[: len(slots)]
        taken = slots[: len(free)]
        roads.cars[free] = theirs.cars[taken]
        roads.claims.reshape(-1, RING)[free] = theirs.claims.reshape(-1, RING)[taken]
        self.looks |= {new: other.looks[old] for new, old in zip(free.tolist(), taken.tolist(), strict=True)}
        self.made = max(self.made, other.made) + len(free)
        roads.cars["serial"][free], theirs.cars["serial"][slots] = self.made - np.arange(len(free)), 0
        self.come_after(other)
        self._renumber(free, theirs.network)

    def take_pedestrians(self, other: "Traffic", slots: Ints) -> None:
        """Likewise, after `take_cars`."""
        own, theirs = self.roads.pedestrians, other.roads.pedestrians
        free = np.flatnonzero(own.people["serial"] == 0)[: len(slots)]
        old, new = ((x.roads.network.footpaths, x._frame) for x in (other, self))
        taken = population.carried(theirs.people[slots[: len(free)]], old, new)
        own.made[0] = max(own.made[0], theirs.made[0]) + len(free)
        taken["serial"] = (taken["serial"] != 0) * (own.made[0] - np.arange(len(free)))
        own.people[free], theirs.people["serial"][slots], self.is_deserted = taken, 0, False

    def come_after(self, other: "Traffic") -> None:
        """Let the claims that are made from now on give way to all that were made in another."""
        self.roads.tally[0] = max(self.roads.tally[0], other.roads.tally[0])

    def _renumber(self, slots: Ints, old: LaneNetwork) -> None:
        roads = self.roads
        renumbered = find_nodes(roads.network.nodes, old.nodes["key"])
        for slot in slots.tolist():
            car = roads.cars[slot]
            held = slot * RING + np.arange(car["tail"], car["head"] + 1) % RING
            roads.claims["node"][held] = nodes = renumbered[roads.claims["node"][held]]
            if (nodes < 0).any() or not roads.network.nodes["can_stop"][nodes[-1]]:
                car["serial"] = 0
            else:
                lay_detour(roads, slot)
                take_pose(roads, slot)

    def drop_distant(self, centres: Floats) -> None:
        """The cars that are far from all these points (x, z)."""
        cars = self.roads.cars
        distances = np.hypot(cars["x"] - centres[:, :1], cars["z"] - centres[:, 1:])
        cars["serial"][(distances > VANISHING * self.settings.radius).all(axis=0)] = 0

    def populate(self, centres: Floats, mix: CarMix, boxes: Broadphase) -> None:
        """Add the cars that the density calls for about those points."""
        settings, cars, nodes = self.settings, self.roads.cars, self.roads.network.nodes
        free = np.flatnonzero(cars["serial"] == 0).tolist()
        if not (free and len(nodes)):
            self.is_fresh &= bool(free)
            return
        nearest = _ARMS_LENGTH if self.is_fresh else out_of_sight(settings)
        stops = np.empty(len(nodes), np.int64)
        metres, count = measure_lanes(
            nodes, centres[np.argsort(centres[:, 0])], (nearest, settings.radius), stops
        )
        lacking = min(round(settings.density * metres / 1000), len(cars)) - (len(cars) - len(free))
        stops = stops[:count]
        self.is_fresh &= not len(stops)
        if lacking <= 0 or not len(stops):
            return
        index_claims(self.roads)
        self.made += 1
        rng, demand = np.random.default_rng([settings.seed, self.made]), nodes["demand"][stops]
        free = free[:lacking]
        for stop in rng.choice(stops, _TRIES * lacking, p=demand / demand.sum()).tolist():
            if free and self._add(free[-1], stop, mix.draw(*rng.random(2)), rng, boxes):
                free.pop()

    def add_pedestrians(self, centres: Floats, boxes: Broadphase, step: int) -> None:
        """`populate`, with people."""
        settings, radius = self.settings, min(self.settings.radius, population.RADIUS)
        ring = _BESIDE_THE_PLAYER if self.is_deserted else radius - population.RING, radius
        seeds = np.array([settings.seed % 2**30 + step % 2**30, settings.seed % 2**30])
        centres, due = centres[np.argsort(centres[:, 0])], np.zeros((2, population.SQUARES))
        density, edges = pedestrian_density(settings) / 1000, self.roads.network.footpaths.edges
        scratch = due, np.empty(len(edges), np.int32)
        self.is_deserted &= not population.repopulate(
            self.roads, boxes, centres, ring, density, seeds, scratch
        )

    def _add(
        self, slot: int, stop: int, look: Appearance, rng: np.random.Generator, boxes: Broadphase
    ) -> bool:
        cars = self.roads.cars
        cars[slot] = 0
        car = cars[slot]
        car["length"], car["width"], car["height"] = look.spec.length, look.spec.width, look.spec.height
        car["speed_factor"], car["turn_seed"] = rng.uniform(_LEAST_SPEED_FACTOR, 1.0), rng.integers(2**30)
        if not enter_traffic(self.roads, slot, stop, boxes):
            return False
        self.made += 1
        car["serial"], self.looks[slot] = self.made, look
        return True


@kernel
def measure_lanes(nodes: Records, centres: Floats, ring: Pair, stops: Ints) -> tuple[float, int]:
    """The metres of lane within the ring's outer radius, and how many `stops` it has listed in the ring.

    The centres are sorted by x.
    """
    metres, count = 0.0, 0
    for i in range(len(nodes)):
        square = squared_gap(centres, nodes[i].x, nodes[i].z, ring)
        if square < ring[1] ** 2 and nodes[i].leads_on and nodes[i].demand > 0:
            metres += nodes[i].step
            if nodes[i].can_stop and square > ring[0] ** 2:
                stops[count], count = i, count + 1
    return metres, count
