"""What the autopilots that follow a planned path share: their trips as arrays, and the saving of them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np
from pydantic import Field

from earth_view.worlds.autopilots.autopilot import Autopilot
from sim.autopilots.paths import MOST_POINTS, NO_TRIP, POINT, POINT_SCHEMA
from sim.kinds.bodies import Body
from sim.parsing import parse
from sim.piloting import AutopilotStatus
from sim.schema import Columns, Schema
from sim.specs import Model
from terrain.arrays import Ints, Record, Records
from terrain.errors import InvalidInputError

if TYPE_CHECKING:
    from earth_view.worlds.world import EarthWorld

Notes = TypeVar("Notes", bound=Model)


@dataclass
class PathTrip(Generic[Notes]):
    records: Records
    """The one record that kernels keep of it."""
    path: Records
    notes: Notes
    """What only Python needs."""

    @property
    def record(self) -> Record:
        return self.records[0]

    @property
    def remaining(self) -> float:
        record = self.record
        ahead = 0.0 if record["has_arrived"] else max(record["goal"] - record["along"], 0.0)
        return float(record["left"] or ahead)


class Tables(NamedTuple):
    """What the kernels take first."""

    states: Records
    slots: Ints
    """The number of each state's trip."""
    trips: Records
    points: Records


class _SavedPath(Model):
    record: Columns
    count: Annotated[int, Field(ge=2, le=MOST_POINTS)]
    path: Columns
    notes: dict[str, Any]


class PathFollower(Autopilot[PathTrip[Notes]]):
    kind: ClassVar[str]
    record_type: ClassVar[np.dtype[Any]]
    schema: ClassVar[Schema]
    indices: ClassVar[tuple[str, ...]] = ("index",)
    """The fields of a record that number a point of its path, other than the last."""
    notes_type: type[Notes]

    def __init__(self, world: "EarthWorld") -> None:
        super().__init__(world)
        self.trips: dict[Body, PathTrip[Notes]] = {}
        self._packed: tuple[Records, Records] | None = None
        self._tables: tuple[int, Tables] | None = None

    def problem(self, body: Body, trip: PathTrip[Notes]) -> str | None:
        """Why a vehicle that is awake cannot go on."""
        raise NotImplementedError

    def keep(self, body: Body, trip: PathTrip[Notes]) -> None:
        self.trips[body], self._packed = trip, None

    def release(self, body: Body) -> None:
        del self.trips[body]
        self._packed = None

    def status(self, body: Body) -> AutopilotStatus:
        trip = self.trips[body]
        has_arrived, problem = trip.record["has_arrived"], self.problem(body, trip)
        if not (has_arrived or problem):
            problem = self.why_asleep(body)
        remaining = trip.remaining * body.scale
        state: Any = "blocked" if problem else "arrived" if has_arrived else "following"
        return AutopilotStatus(state=state, remaining=remaining, problem=problem)

    def tables(self) -> Tables:
        """Each trip's arrays become parts of these."""
        if self._packed is None:
            self._packed, self._tables = self._pack(), None
        if self._tables is None or self._tables[0] != self.world.revision:
            pool, numbers = self.world.pools[self.kind], {body: i for i, body in enumerate(self.trips)}
            slots = np.array([numbers.get(body, NO_TRIP) for body in pool.bodies], np.int64)
            self._tables = self.world.revision, Tables(pool.states, slots, *self._packed)
        return self._tables[1]

    def ways_ahead(self) -> tuple[Records, Ints]:
        _, slots, trips, points = self.tables()
        spans, rows = np.zeros((len(slots), 2), np.int64), np.flatnonzero(slots != NO_TRIP)
        rows = rows[~trips["has_arrived"][slots[rows]]]
        first, index, count = (trips[name][slots[rows]] for name in ("first", "index", "count"))
        spans[rows] = np.column_stack([first + index, first + count])
        return points, spans

    def blank_tables(self, body: Body) -> Tables:
        """Of the types that `tables` gives, to compile for."""
        empty = np.zeros(0, np.int64), np.zeros(0, self.record_type), np.zeros(0, POINT)
        return Tables(np.zeros(0, body.pool.states.dtype), *empty)

    def save(self, body: Body) -> dict[str, Any]:
        trip = self.trips[body]
        return {
            "record": self.schema.write(trip.records),
            "count": len(trip.path),
            "path": POINT_SCHEMA.write(trip.path),
            "notes": trip.notes.model_dump(mode="json"),
        }

    def load(self, body: Body, saved: dict[str, Any]) -> None:
        where = f"world.trips.{body.id}"
        try:
            stored = parse(_SavedPath, saved, stored=True)
            notes = parse(self.notes_type, stored.notes, stored=True)
        except InvalidInputError as error:
            raise InvalidInputError(f"{where}: {error}") from None
        trip = PathTrip(np.zeros(1, self.record_type), np.zeros(stored.count, POINT), notes)
        self.schema.read(stored.record, trip.records, f"{where}.record")
        POINT_SCHEMA.read(stored.path, trip.path, f"{where}.path")
        if beyond := [name for name in self.indices if trip.record[name] > stored.count - 2]:
            raise InvalidInputError(f"{where}.record.{beyond[0]}: lies beyond the path")
        if not (np.diff(trip.path["along"]) > 0).all():
            raise InvalidInputError(f"{where}.path.along: should rise from point to point")
        self.keep(body, trip)

    def _pack(self) -> tuple[Records, Records]:
        records = np.zeros(len(self.trips), self.record_type)
        points, first = np.zeros(sum(len(trip.path) for trip in self.trips.values()), POINT), 0
        for number, trip in enumerate(self.trips.values()):
            last = first + len(trip.path)
            records[number], points[first:last] = trip.record, trip.path
            trip.records, trip.path = records[number : number + 1], points[first:last]
            trip.record["first"], trip.record["count"], first = first, last - first, last
        return records, points
