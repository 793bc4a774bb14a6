"""`earth.stamps`: models that stand in a place, for every view of it to see."""

import itertools
import math
import threading
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from earth_view.catalogue import AircraftType, Catalogue, VehicleType
from earth_view.geography import Geography
from earth_view.models import Color, Home, Scale, Start
from earth_view.saving.envelope import Document, seal, unseal
from sim.body import to_frame
from sim.parsing import given_fields, parse
from sim.specs import Model
from terrain.arrays import Records
from terrain.boxes import SLAB
from terrain.errors import NotFoundError, RefusedError
from terrain.fixtures import Fixtures
from terrain.frame import FRAME_RADIUS, Frame, Position

MOST_STAMPS = 20_000
# A stamp leans with the ground, unless that is steeper than this grade, as at a wall.
_STEEPEST = 0.7
_SIZES = "half_length", "half_width", "bottom", "top"
SOLID = np.dtype([(name, "f8") for name in ("latitude", "longitude", "heading", "right", "ahead", *_SIZES)])


class StampRequest(Home):
    type: str
    scale: Scale = 1.0
    color: Color | None = None


class StampChange(Start):
    scale: Scale | None = None
    color: Color | None = None


class Stamp(StampRequest):
    id: str
    altitude: float
    pitch: float
    roll: float
    flyable: bool


class _SavedStamp(StampRequest):
    id: Annotated[str, Field(pattern=r"^stamp-[0-9]{1,15}$")]


class _SavedStamps(Model):
    stamps: Annotated[list[_SavedStamp], Field(max_length=MOST_STAMPS)]


class Stamps:
    """Its methods may be called from any thread."""

    def __init__(self, geography: Geography, catalogue: Catalogue) -> None:
        self.version = 0
        """It rises with each change."""
        self._geography = geography
        self._catalogue = catalogue
        self._stamps: dict[str, tuple[Stamp, Records]] = {}
        self._solids: tuple[int, Records] = 0, np.zeros(0, SOLID)
        self._numbers = itertools.count(1)
        self._lock = threading.Lock()

    def add(
        self,
        type: str,
        *,
        latitude: float,
        longitude: float,
        heading: float = 0.0,
        scale: float = 1.0,
        color: str | None = None,
    ) -> Stamp:
        """Stand a type's model on the ground, or on the water."""
        where = {"latitude": latitude, "longitude": longitude, "heading": heading}
        return self.place(parse(StampRequest, {"type": type, "scale": scale, "color": color, **where}))

    def place(self, request: StampRequest) -> Stamp:
        """`add`, from a validated request."""
        return self._store(self._settled(request, f"stamp-{next(self._numbers)}"), is_new=True)

    def get(self, stamp_id: str) -> Stamp:
        if (found := self._stamps.get(stamp_id)) is None:
            raise NotFoundError(f"no stamp has the id {stamp_id!r}")
        return found[0]

    def list(self) -> Sequence[Stamp]:
        """The oldest first."""
        with self._lock:
            return [stamp for stamp, _ in self._stamps.values()]

    def near(self, position: Position, radius: float) -> Sequence[Stamp]:
        """The nearest first."""
        stamps = self.list()
        degrees = np.reshape([(stamp.latitude, stamp.longitude) for stamp in stamps], (-1, 2)).T.copy()
        distances = np.hypot(*Frame(**position._asdict()).to_locals(*degrees))
        return [stamps[i] for i in np.argsort(distances, kind="stable") if distances[i] <= radius]

    def change(self, stamp_id: str, changes: dict[str, Any] | bytes | str) -> Stamp:
        """Some of `latitude` and `longitude`, `heading`, `scale` and `color`."""
        change, old = parse(StampChange, changes), self.get(stamp_id)
        fields = {**dict(change.resolve(old)), "scale": change.scale or old.scale}
        color = given_fields(change).get("color", old.color)
        request = StampRequest(
            type=old.type, color=color, **{x: fields[x] for x in (*Home.model_fields, "scale")}
        )
        return self._store(self._settled(request, stamp_id), is_new=False)

    def remove(self, stamp_id: str) -> None:
        with self._lock:
            del self._stamps[self.get(stamp_id).id]
            self.version += 1

    def solids(self) -> Records:
        """Boxes about them, of the type `SOLID`. It is the same array until a stamp changes."""
        with self._lock:
            if self._solids[0] != self.version:
                rows = np.frombuffer(b"".join(rows.tobytes() for _, rows in self._stamps.values()), SOLID)
                self._solids = self.version, rows
            return self._solids[1]

    def snapshot(self) -> dict[str, Any]:
        """All of them, as JSON. A view's snapshot leaves them out."""
        stamps, (west, south, east, north) = self.list(), self._geography.bounds
        saved = _SavedStamps(
            stamps=[
                _SavedStamp(**stamp.model_dump(include=set(_SavedStamp.model_fields))) for stamp in stamps
            ]
        )
        probe = (
            (stamps[0].latitude, stamps[0].longitude) if stamps else ((south + north) / 2, (west + east) / 2)
        )
        return seal("stamps", saved, self._geography, Position(*probe))

    def restore(self, snapshot: Document) -> None:
        """In place of those that there are. A refusal changes nothing."""
        saved = unseal("stamps", snapshot, _SavedStamps, self._geography).stamps
        stamps = [self._settled(StampRequest(**x.model_dump(exclude={"id"})), x.id) for x in saved]
        found = {stamp.id: (stamp, _solid_rows(stamp, self._catalogue.types[stamp.type])) for stamp in stamps}
        with self._lock:
            highest = max((int(name.removeprefix("stamp-")) for name in found), default=0)
            self._stamps, self._numbers = found, itertools.count(max(highest + 1, next(self._numbers)))
            self.version += 1

    def _store(self, stamp: Stamp, *, is_new: bool) -> Stamp:
        rows = _solid_rows(stamp, self._catalogue.types[stamp.type])
        with self._lock:
            if not is_new:
                self.get(stamp.id)
            elif len(self._stamps) >= MOST_STAMPS:
                raise RefusedError(f"a place holds at most {MOST_STAMPS:,} stamps: remove one first")
            self._stamps[stamp.id] = stamp, rows
            self.version += 1
        return stamp

    def _settled(self, request: StampRequest, stamp_id: str) -> Stamp:
        design = self._catalogue.find(request.type, "type")
        self._geography.check_inside(request)
        queries, reach = self._geography.queries, design.spec.length * request.scale / 4
        altitude = queries.require(request.latitude, request.longitude)
        east, south = np.transpose(
            [to_frame(request.heading, reach * a, reach * b) for a, b in ((1, 0), (0, 1))]
        )
        degrees = math.degrees(1 / 6_371_000)
        latitudes = np.clip(request.latitude - south * degrees, -90, 90)
        longitudes = (
            request.longitude + east * degrees / math.cos(math.radians(request.latitude)) + 180
        ) % 360 - 180
        grades = (
            queries.sample(latitudes, longitudes, altitude + reach, layers=True, wait=True)[1] - altitude
        ) / reach
        ahead, right = np.arctan(np.where(np.abs(grades) < _STEEPEST, grades, 0.0)).tolist()
        return Stamp(
            **{**dict(request), "heading": request.heading % math.tau},
            id=stamp_id,
            altitude=altitude,
            pitch=ahead + getattr(design.spec, "parked_pitch", 0.0),
            roll=-right,
            flyable=isinstance(design, AircraftType),
        )


def fixtures_of(rows: Records, frame: Frame) -> Fixtures:
    """Of `Stamps.solids`, as far as a frame reaches."""
    x, z = frame.to_locals(rows["latitude"].copy(), rows["longitude"].copy())
    is_near = np.hypot(x, z) < FRAME_RADIUS
    rows, x, z, boxes = rows[is_near], x[is_near], z[is_near], np.zeros(is_near.sum(), SLAB)
    if len(rows):
        heading = rows["heading"] - frame.north_offsets(x, z)
        boxes["sin"], boxes["cos"] = sin, cos = np.sin(heading), np.cos(heading)
        boxes["x"] = x + rows["ahead"] * sin + rows["right"] * cos
        boxes["z"] = z + rows["right"] * sin - rows["ahead"] * cos
        for name in _SIZES:
            boxes[name] = rows[name]
    return Fixtures.of(boxes)


def _solid_rows(stamp: Stamp, design: VehicleType) -> Records:
    """An aircraft's hit boxes, or one box about anything else. Each reaches down to the ground."""
    if isinstance(design, AircraftType):
        parts = [
            (-x.centre[0], x.centre[2], x.size[2], x.size[0], x.centre[1] + x.size[1] / 2)
            for x in design.spec.hit_boxes
        ]
    else:
        parts = [(0.0, 0.0, design.spec.length, design.spec.breadth, design.spec.height)]
    where, size = (stamp.latitude, stamp.longitude, stamp.heading), stamp.scale
    rows = [
        (
            *where,
            right * size,
            ahead * size,
            length * size / 2,
            width * size / 2,
            stamp.altitude,
            stamp.altitude + top * size,
        )
        for right, ahead, length, width, top in parts
    ]
    return np.array(rows, SOLID)
