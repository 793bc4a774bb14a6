"""`earth.stamps`: all the stamps of a place."""

import logging
import math
import threading
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field

from earth_view.catalogue import Catalogue
from earth_view.formats.envelope import Document, seal, unseal
from earth_view.models import GeoPose
from earth_view.runtime.callers import ANYONE, Visitor, check_still_wanted
from earth_view.stamps.keeping import KeptStamps
from earth_view.stamps.models import Stamp, StampChange, StampRequest
from earth_view.stamps.solids import SOLID, solid_rows
from earth_view.tiles.place_data import PlaceData
from sim.parsing import given_fields, parse
from sim.physics.body import to_frame
from sim.specs import FlightSpec, Model
from terrain.arrays import Records
from terrain.errors import EarthViewError, NotFoundError, RefusedError, SourceError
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


class _Placed(NamedTuple):
    stamp: Stamp
    solids: Records
    owner: Visitor
    digest: int
    """Of its text in the data folder."""


class Stamper(NamedTuple):
    """A visitor of a public service, who may change only their own stamps."""

    visitor: Visitor
    check_counts: Callable[[int, int], None]
    """It raises if the visitor, and the visitor's address, may not have so many."""


class Stamps:
    """The models that stand in a place, which all its views and fleets meet. It is safe across threads.

    A change is the operator's, who may change any stamp, unless a public service says whom it is `by`.
    """

    def __init__(self, place_data: PlaceData, catalogue: Catalogue, kept: KeptStamps) -> None:
        self.version = 0
        """It rises with each change."""
        self._place_data = place_data
        self._catalogue = catalogue
        self._stamps: dict[str, _Placed] = {}
        self._solids: tuple[int, Records] = 0, np.zeros(0, SOLID)
        self._kept = kept
        self._lock = threading.RLock()
        unsettled, unknown = self._read_kept()
        for name, count in unknown.items():
            log.warning("Stamps of the type %s are kept, and show once its --pack is given: %d", name, count)
        if unsettled:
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
        by: Stamper | None = None,
    ) -> Stamp:
        """Stand a vehicle type's model on the ground or the water, and return the new stamp.

        `heading` is in radians, `scale` from 0.02 to 4, and `color` like `#336699`.
        """
        where = {"latitude": latitude, "longitude": longitude, "heading": heading}
        request = parse(StampRequest, {"type": type, "scale": scale, "color": color, **where})
        self._check_room(1, (), by)
        stamp = self._settled(request, "")
        with self._lock:
            self.refresh()
            return self._commit([stamp], by=by)[0]

    def get(self, stamp_id: str) -> Stamp:
        """Return the stamp with this id, or raise `NotFoundError`."""
        return self._find(stamp_id, None)

    def list(self) -> Sequence[Stamp]:
        """Return all stamps, the oldest first."""
        with self._lock:
            self.refresh()
            return [x.stamp for x in self._stamps.values()]

    def refresh(self) -> None:
        """Take in what other processes have changed in the data folder, as reading or changing does."""
        with self._lock, suppress(SourceError):
            self._read_kept()

    def owners(self) -> dict[str, Visitor]:
        """Return who placed each stamp on a public service, by its id. The operator's are left out."""
        with self._lock:
            self.refresh()
            return {name: x.owner for name, x in self._stamps.items() if x.owner.id}

    def counts(self, visitor: Visitor) -> tuple[int, int]:
        """Return how many a public service's visitor has placed, and how many came from that address."""
        owners = self.owners().values()
        return sum(x.id == visitor.id for x in owners), sum(x.address == visitor.address for x in owners)

    def near(self, position: Position, radius: float) -> Sequence[Stamp]:
        """Return the stamps within `radius` metres of a position, the nearest first."""
        stamps = self.list()
        degrees = np.reshape([(stamp.latitude, stamp.longitude) for stamp in stamps], (-1, 2)).T.copy()
        distances = np.hypot(*Frame(**position._asdict()).to_locals(*degrees))
        return [stamps[i] for i in np.argsort(distances, kind="stable") if distances[i] <= radius]

    def change(
        self, stamp_id: str, changes: dict[str, Any] | bytes | str, *, by: Stamper | None = None
    ) -> Stamp:
        """Change some of a stamp's `latitude`, `longitude`, `heading`, `scale` and `color`, and return it."""
        change, old = parse(StampChange, changes), self._find(stamp_id, by)
        fields = {**dict(change.resolve(old)), "scale": change.scale or old.scale}
        color = given_fields(change).get("color", old.color)
        request = StampRequest(
            type=old.type, color=color, **{x: fields[x] for x in (*GeoPose.model_fields, "scale")}
        )
        stamp = self._settled(request, stamp_id)
        with self._lock:
            self._find(stamp_id, by)
            return self._commit([stamp], are_new=False)[0]

    def remove(self, stamp_id: str, *, by: Stamper | None = None) -> None:
        """Remove the stamp with this id, or raise `NotFoundError`."""
        with self._lock:
            self._commit([], removed=[self._find(stamp_id, by).id])

    def solids(self) -> Records:
        """Return the stamps' collision boxes. It is the same array until a stamp changes."""
        with self._lock:
            if self._solids[0] != self.version:
                rows = np.frombuffer(b"".join(x.solids.tobytes() for x in self._stamps.values()), SOLID)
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

    def restore(self, snapshot: Document, *, by: Stamper | None = None) -> None:
        """Replace all stamps by those of a snapshot, its JSON text or its `Path`. It is all or none."""
        self._load(snapshot, by, lambda owner: by is None or owner.id == by.visitor.id)

    def merge(self, snapshot: Document, *, by: Stamper | None = None) -> None:
        """Add a snapshot's stamps that are not there yet. Each keeps its id, unless another has that."""
        self._load(snapshot, by, lambda owner: False)

    def _load(self, snapshot: Document, by: Stamper | None, is_replaced: Callable[[Visitor], bool]) -> None:
        """A saved stamp is left out if one like it stays."""
        saved = {x.id: _request_of(x) for x in unseal("stamps", snapshot, _SavedStamps, None).stamps}

        def changes() -> tuple[Sequence[str], set[str]]:
            with self._lock:
                self.refresh()
                removed = {name for name, x in self._stamps.items() if is_replaced(x.owner)}
                staying = {_request_of(x.stamp) for name, x in self._stamps.items() if name not in removed}
            return [name for name, request in saved.items() if request not in staying], removed

        added, removed = changes()
        self._check_room(len(added), removed, by)
        settled = {}
        for name in added:
            check_still_wanted()
            # A visitor must not take an id that was another's, nor use up the numbers.
            settled[name] = self._settled(saved[name], name if by is None or name in removed else "")
        with self._lock:
            saved = {name: _request_of(stamp) for name, stamp in settled.items()}
            added, removed = changes()
            self._commit([settled[name] for name in added], removed=removed, by=by)

    def _find(self, stamp_id: str, by: Stamper | None) -> Stamp:
        with self._lock:
            self.refresh()
            found = self._stamps.get(stamp_id)
        if found is None:
            raise NotFoundError(f"no stamp has the id {stamp_id!r}")
        if by and found.owner.id != by.visitor.id:
            raise RefusedError(f"{stamp_id} is another's: a visitor can change only their own stamps")
        return found.stamp

    def _check_room(self, added: int, removed: Collection[str], by: Stamper | None) -> None:
        if by and added > len(removed):
            by.check_counts(*(count + added - len(removed) for count in self.counts(by.visitor)))
        if added and len(self._stamps) - len(removed) + added > MOST_STAMPS:
            raise RefusedError(f"a place holds at most {MOST_STAMPS:,} stamps: remove one first")

    def _commit(
        self,
        stamps: Sequence[Stamp],
        *,
        removed: Collection[str] = (),
        are_new: bool = True,
        by: Stamper | None = None,
    ) -> Sequence[Stamp]:
        """To the disk first, so that nobody sees what a kill could undo. Needs the lock."""
        self._check_room(len(stamps) * are_new, removed, by)
        kept, done = self._kept, []
        with kept.changing():
            kept.drop(removed)
            numbers = (int(stamp.id.removeprefix("stamp-")) for stamp in stamps if stamp.id)
            kept.skip_to(max((number for number in numbers if number < _HIGHEST_FOLLOWED), default=0))
            for stamp in stamps:
                name = kept.new_id() if not stamp.id or (are_new and kept.has(stamp.id)) else stamp.id
                # One that the operator changes or restores stays its owner's.
                owner = old.owner if (old := self._stamps.get(name)) else by.visitor if by else ANYONE
                text = (stamp := stamp.model_copy(update={"id": name})).model_dump_json()
                kept.keep(name, text, owner)
                done.append(self._placed(stamp, owner, text))
        for name in removed:
            del self._stamps[name]
        self._stamps.update({x.stamp.id: x for x in done})
        self.version += 1
        return [x.stamp for x in done]

    def _placed(self, stamp: Stamp, owner: Visitor, text: str) -> _Placed:
        return _Placed(stamp, solid_rows(stamp, self._catalogue.types[stamp.type]), owner, hash(text))

    def _read_kept(self) -> tuple[Sequence[Stamp], Counter[str]]:
        """Returns the new ones whose ground may have changed, and how many are of each unknown type."""
        if (rows := self._kept.read()) is None:
            return (), Counter()
        unsettled, unknown, found, is_changed = [], Counter[str](), {}, False
        for name, text, is_settled, owner in rows:
            if (old := self._stamps.get(name)) and (old.digest, old.owner) == (hash(text), owner):
                found[name] = old
            elif (stamp := Stamp.model_validate_json(text)).type in self._catalogue.types:
                found[name], is_changed = self._placed(stamp, owner, text), True
                unsettled += [] if is_settled else [stamp]
            else:
                unknown[stamp.type] += 1
        is_changed |= len(found) != len(self._stamps)
        self._stamps, self.version = found, self.version + is_changed
        return unsettled, unknown

    def _resettle(self, stamps: Sequence[Stamp]) -> None:
        """One whose ground cannot be had now stays as it is."""
        for first in range(0, len(stamps), _RESETTLED_AT_ONCE):
            pairs = []
            for old in stamps[first : first + _RESETTLED_AT_ONCE]:
                with suppress(EarthViewError):
                    pairs.append((old, self._settled(_request_of(old), old.id)))
            with self._lock, suppress(EarthViewError):
                self.refresh()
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
