"""The boxes of a world that sensors can see."""

from typing import NamedTuple

import numpy as np

from earth_view.worlds.world import EarthWorld
from sim.fleet.fleet import is_of_fleet
from sim.kinds.registry import KINDS, kind_of
from sim.parking import moored_boats, parked_boxes, parked_cars
from sim.sensors.targets import NO_OWNER, TARGET, TargetList, targets_of
from terrain.arrays import Floats, Records
from terrain.geodesy.frame import Frame
from terrain.sampling.rays.tiles import PERSON, STAMP, VEHICLE

_LABELS = ["id", "kind", "what", "is_part", "can_fly"]
_LABEL = np.dtype([(name, TARGET[name]) for name in _LABELS])
# The parked vehicles of so many tiles are kept beyond twice those that are in range.
_SPARE_LOTS = 16
NO_TARGETS = TargetList.of(np.zeros(0, TARGET))


def kind_names() -> list[str]:
    """What a target's `kind` is the number of."""
    return [*KINDS, "train"]


def people_of(world: EarthWorld) -> Floats:
    """Return a row of x, y, z and heading for each person on foot, in the world's frame."""
    groups = world.pools["walker"].states, world.traffic.roads.pedestrians.people[world.traffic.walking]
    return np.column_stack([np.concatenate([x[name] for x in groups]) for name in ("x", "y", "z", "heading")])


def people_boxes(world: EarthWorld) -> TargetList:
    if not len(people := people_of(world)):
        return NO_TARGETS
    (x, y, z, heading), size = people.T, world.catalogue.person.spec
    sizes = {"half_length": size.length / 2, "half_width": size.breadth / 2, "top": y + size.outline[0][4]}
    place = {"x": x, "z": z, "bottom": y, "sin": np.sin(heading), "cos": np.cos(heading)}
    return TargetList.of(targets_of(np.zeros(len(people), TARGET), PERSON, **place, **sizes))


class MovingBoxes:
    """Those of vehicles, trains and ambient cars."""

    def __init__(self) -> None:
        self._labels: tuple[object, Records] = None, np.zeros(0, _LABEL)

    def of(self, world: EarthWorld, records: Records) -> TargetList:
        """`records` are those of the world's broadphase as it stands now."""
        trains, ambient = int(world.convoys["box_count"].sum()), world.traffic.roads.cars["serial"]
        if self._labels[0] != (version := (world, world.revision, trains, len(ambient))):
            self._labels = version, _labels(world, trains, len(ambient))
        labels = self._labels[1]
        is_seen = labels["what"] == VEHICLE
        is_seen[len(labels) - len(ambient) :] = ambient != 0
        numbers = np.flatnonzero(is_seen)
        targets = targets_of(records.take(numbers), VEHICLE)
        targets[_LABELS] = labels.take(numbers)
        return TargetList.of(targets)


def _labels(world: EarthWorld, trains: int, ambient: int) -> Records:
    """In the order of the broadphase."""
    names, rows = kind_names(), list[tuple[object, ...]]()
    for pool in world.pools.values():
        kind = pool.kind
        number, what = names.index(kind.name), VEHICLE if kind.is_vehicle else PERSON
        for body, count in zip(pool.bodies, pool.states["box_count"].tolist(), strict=True):
            name = int(body.id) if is_of_fleet(body) else NO_OWNER
            rows += [(name, number, what, part > 0, kind.medium == "air") for part in range(count)]
    for kind_name, count in (("train", trains), ("car", ambient)):
        rows += [(NO_OWNER, names.index(kind_name), VEHICLE, False, False)] * count
    return np.array(rows, _LABEL)


class _ParkedTile(NamedTuple):
    names: list[str]
    boxes: Records


class Fixtures(NamedTuple):
    """What stands still in a world, as far as it takes its lock to learn that."""

    frame: Frame
    stamps: Records
    slabs: Records
    absent: frozenset[str] | None
    """The parked vehicles that have left their bays, or None if the world has none at all."""

    def is_like(self, other: "Fixtures") -> bool:
        is_in_place = self.frame is other.frame and self.stamps is other.stamps and self.slabs is other.slabs
        return is_in_place and self.absent == other.absent


class StandingBoxes:
    """Those of stamps, the practice airfield, parked cars and moored boats.

    They come from the place's tiles. Loading those into the world itself would change how it replays.
    """

    def __init__(self) -> None:
        self._lots: dict[int, _ParkedTile] = {}
        self._fixtures: Fixtures | None = None
        self._list = NO_TARGETS

    def of(self, world: EarthWorld, fixtures: Fixtures, keys: set[int]) -> TargetList:
        old, keys = self._fixtures, set() if fixtures.absent is None else keys
        if old and fixtures.is_like(old) and keys <= self._lots.keys():
            return self._list
        kept = self._lots if old and old.frame is fixtures.frame and fixtures.absent is not None else {}
        wanted = keys if len(kept) > 2 * len(keys) + _SPARE_LOTS else keys | kept.keys()
        self._lots = {key: kept.get(key) or _lot(world, fixtures.frame, key) for key in sorted(wanted)}
        absent = fixtures.absent or frozenset()
        boxes = [targets_of(fixtures.stamps, STAMP), targets_of(fixtures.slabs, STAMP)]
        for names, own in self._lots.values():
            boxes.append(own if absent.isdisjoint(names) else own[[name not in absent for name in names]])
        self._fixtures, self._list = fixtures, TargetList.of(np.concatenate(boxes, dtype=TARGET))
        return self._list


def _lot(world: EarthWorld, frame: Frame, key: int) -> _ParkedTile:
    roadside, catalogue, names = world.place_data.faces.roadside(key), world.catalogue, kind_names()
    cars, boats = (
        [*parked_cars(roadside.bays, catalogue.mix)],
        [*moored_boats(roadside.moorings, catalogue.moored)],
    )
    boxes = np.concatenate([parked_boxes(cars, frame), parked_boxes(boats, frame)])
    kinds = [names.index(kind_of(vehicle.spec).name) for vehicle in cars + boats]
    return _ParkedTile([x.id for x in cars + boats], targets_of(boxes, VEHICLE, kind=kinds, owner=NO_OWNER))
