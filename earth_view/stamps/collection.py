"""`earth.stamps`: all the stamps of a place."""

import logging
import math
import threading
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from earth_view.catalogue import Catalogue
from earth_view.formats.envelope import Document, seal, unseal
from earth_view.models import GeoPose
from earth_view.stamps.keeping import KeptStamps
from earth_view.stamps.models import Stamp, StampChange, StampRequest
from earth_view.stamps.solids import SOLID, solid_rows
from earth_view.tiles.place_data import PlaceData
from sim.parsing import given_fields, parse
from sim.physics.body import to_frame
from sim.specs import FlightSpec, Model
from terrain.arrays import Records
from terrain.errors import EarthViewError, NotFoundError, RefusedError
from terrain.geodesy.frame import Frame, Position

log = logging.getLogger(__name__)

MOST_STAMPS = 20_000
# New ids follow those of a loaded file up to this number, which leaves room for more within 15 digits.
_HIGHEST_FOLLOWED = 10**14
# Each change makes every view file its solids afresh.
_RESETTLED_AT_ONCE = 200
# A stamp leans with the ground, unless that is steeper than this grade, as at a wall.
_STEEPEST = 0.7


class _SavedStamp(StampRequest):
    id: Annotated[str, Field(pattern=r"^stamp-[0-9]{1,15}$")]


class _SavedStamps(Model):
    stamps: Annotated[list[_SavedStamp], Field(max_length=MOST_STAMPS)]


class Stamps:
    """The models that stand in a place, which all its views and fleets meet. It is safe across threads."""

    def __init__(self, place_data: PlaceData, catalogue: Catalogue, kept: KeptStamps) -> None:
        self.version = 0
        """It rises with each change."""
        self._place_data = place_data
        self._catalogue = catalogue
        self._stamps: dict[str, tuple[Stamp, Records]] = {}
        self._solids: tuple[int, Records] = 0, np.zeros(0, SOLID)
        self._kept = kept
        self._lock = threading.Lock()
        if unsettled := self._read_kept():
            # Their ground may take minutes to build.
            threading.Thread(
                target=self._resettle, args=(unsettled,), name="earth-view stamps", daemon=True
            ).start()

    def close(self) -> None:
        """Close the data folder. `Earth.close` does this."""
        with self._lock:
            self._kept.close()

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
        """Stand a vehicle type's model on the ground or the water, and return the new stamp.

        `heading` is in radians, `scale` from 0.02 to 4, and `color` like `#336699`.
        """
        where = {"latitude": latitude, "longitude": longitude, "heading": heading}
        stamp = self._settled(
            parse(StampRequest, {"type": type, "scale": scale, "color": color, **where}), ""
        )
        with self._lock:
            return self._commit([stamp])[0]

    def get(self, stamp_id: str) -> Stamp:
        """Return the stamp with this id, or raise `NotFoundError`."""
        if (found := self._stamps.get(stamp_id)) is None:
            raise NotFoundError(f"no stamp has the id {stamp_id!r}")
        return found[0]

    def list(self) -> Sequence[Stamp]:
        """Return all stamps, the oldest first."""
        with self._lock:
            return [stamp for stamp, _ in self._stamps.values()]

    def near(self, position: Position, radius: float) -> Sequence[Stamp]:
        """Return the stamps within `radius` metres of a position, the nearest first."""
        stamps = self.list()
        degrees = np.reshape([(stamp.latitude, stamp.longitude) for stamp in stamps], (-1, 2)).T.copy()
        distances = np.hypot(*Frame(**position._asdict()).to_locals(*degrees))
        return [stamps[i] for i in np.argsort(distances, kind="stable") if distances[i] <= radius]

    def change(self, stamp_id: str, changes: dict[str, Any] | bytes | str) -> Stamp:
        """Change some of a stamp's `latitude`, `longitude`, `heading`, `scale` and `color`, and return it."""
        change, old = parse(StampChange, changes), self.get(stamp_id)
        fields = {**dict(change.resolve(old)), "scale": change.scale or old.scale}
        color = given_fields(change).get("color", old.color)
        request = StampRequest(
            type=old.type, color=color, **{x: fields[x] for x in (*GeoPose.model_fields, "scale")}
        )
        stamp = self._settled(request, stamp_id)
        with self._lock:
            self.get(stamp_id)
            return self._commit([stamp], are_new=False)[0]

    def remove(self, stamp_id: str) -> None:
        """Remove the stamp with this id, or raise `NotFoundError`."""
        with self._lock:
            self._commit([], removed=[self.get(stamp_id).id])

    def solids(self) -> Records:
        """Return the stamps' collision boxes. It is the same array until a stamp changes."""
        with self._lock:
            if self._solids[0] != self.version:
                rows = np.frombuffer(b"".join(rows.tobytes() for _, rows in self._stamps.values()), SOLID)
                self._solids = self.version, rows
            return self._solids[1]

    def snapshot(self) -> dict[str, Any]:
        """Return all stamps as a dictionary for `json.dump`. A view's snapshot leaves them out."""
        stamps, (west, south, east, north) = self.list(), self._place_data.bounds
        saved = _SavedStamps(
            stamps=[
                _SavedStamp(**stamp.model_dump(include=set(_SavedStamp.model_fields))) for stamp in stamps
            ]
        )
        probe = (
            (stamps[0].latitude, stamps[0].longitude) if stamps else ((south + north) / 2, (west + east) / 2)
        )
        return seal("stamps", saved, self._place_data, Position(*probe))

    def restore(self, snapshot: Document) -> None:
        """Replace all stamps by those of a snapshot, its JSON text or its `Path`. It is all or none."""
        stamps = self._unsealed(snapshot)
        with self._lock:
            self._commit(stamps, removed=[*self._stamps])

    def merge(self, snapshot: Document) -> None:
        """Add a snapshot's stamps that are not there yet. Each keeps its id, unless another has that."""
        stamps = self._unsealed(snapshot)
        with self._lock:
            present = {_request_of(stamp) for stamp, _ in self._stamps.values()}
            self._commit([stamp for stamp in stamps if _request_of(stamp) not in present])

    def _unsealed(self, snapshot: Document) -> Sequence[Stamp]:
        saved = unseal("stamps", snapshot, _SavedStamps, None).stamps
        return [self._settled(_request_of(x), x.id) for x in {x.id: x for x in saved}.values()]

    def _commit(
        self, stamps: Sequence[Stamp], *, removed: Collection[str] = (), are_new: bool = True
    ) -> Sequence[Stamp]:
        """To the disk first, so that nobody sees what a kill could undo. Needs the lock."""
        if are_new and stamps and len(self._stamps) - len(removed) + len(stamps) > MOST_STAMPS:
            raise RefusedError(f"a place holds at most {MOST_STAMPS:,} stamps: remove one first")
        kept, done = self._kept, []
        with kept.changing():
            kept.drop(removed)
            numbers = (int(stamp.id.removeprefix("stamp-")) for stamp in stamps if stamp.id)
            kept.skip_to(max((number for number in numbers if number < _HIGHEST_FOLLOWED), default=0))
            for stamp in stamps:
                name = kept.new_id() if not stamp.id or (are_new and kept.has(stamp.id)) else stamp.id
                done.append(stamp.model_copy(update={"id": name}))
                kept.keep(name, done[-1].model_dump_json())
        for name in removed:
            del self._stamps[name]
        for stamp in done:
            self._show(stamp)
        self.version += 1
        return done

    def _show(self, stamp: Stamp) -> None:
        self._stamps[stamp.id] = stamp, solid_rows(stamp, self._catalogue.types[stamp.type])

    def _read_kept(self) -> Sequence[Stamp]:
        """Returns those whose ground may have changed."""
        unsettled, unknown = [], Counter[str]()
        for text, is_settled in self._kept.read():
            stamp = Stamp.model_validate_json(text)
            if stamp.type in self._catalogue.types:
                self._show(stamp)
                self.version = 1
                unsettled += [] if is_settled else [stamp]
            else:
                unknown[stamp.type] += 1
        for name, count in unknown.items():
            log.warning("Stamps of the type %s are kept, and show once its --pack is given: %d", name, count)
        return unsettled

    def _resettle(self, stamps: Sequence[Stamp]) -> None:
        """One whose ground cannot be had now stays as it is."""
        for first in range(0, len(stamps), _RESETTLED_AT_ONCE):
            pairs = []
            for old in stamps[first : first + _RESETTLED_AT_ONCE]:
                with suppress(EarthViewError):
                    pairs.append((old, self._settled(_request_of(old), old.id)))
            with self._lock, suppress(EarthViewError):
                untouched = [new for old, new in pairs if self._stamps.get(old.id, (None,))[0] is old]
                self._commit(untouched, are_new=False)

    def _settled(self, request: StampRequest, stamp_id: str) -> Stamp:
        design = self._catalogue.find(request.type, "type")
        self._place_data.check_inside(request)
        queries, reach = self._place_data.queries, design.spec.length * request.scale / 4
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
            flyable=isinstance(design.spec, FlightSpec),
        )


def _request_of(stamp: StampRequest) -> StampRequest:
    return StampRequest(**{name: getattr(stamp, name) for name in StampRequest.model_fields})
