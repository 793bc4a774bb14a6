"""What can be done with any track, and the player's own."""

import math
import os
import threading
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.recfunctions import append_fields

from earth_view.worlds.tracks import formats
from earth_view.worlds.tracks.points import POINT, TrackData, Traveller, has_stood, is_jump, now
from sim.kinds.bodies import Body
from sim.physics.totals import TOTALS
from terrain.arrays import Records
from terrain.errors import InvalidInputError, SourceError

MEDIA_TYPES = {"gpx": "application/gpx+xml", "geojson": "application/geo+json", "csv": "text/csv"}
# Some 18 hours of motion, and 13 MB. Beyond that the older half goes.
MOST_POINTS = 2**17
_NAMES = POINT.names or ()
_WRITERS = {"gpx": formats.as_gpx, "geojson": formats.as_geojson, "csv": formats.as_csv}


class Track(ABC):
    """Where something has been, in legs: stretches in one vehicle, or on foot, with no jump.

    It pickles as a copy of its points so far.
    """

    @abstractmethod
    def _read(self) -> TrackData:
        """Return a copy of the points so far."""

    def points(self) -> Records:
        """Return a record array with a row for each point, and for a track of `tracks`, its vehicle's `id`.

        Its fields are `leg`, `time`, `latitude`, `longitude`, `altitude`, `heading`, `pitch`, `roll`,
        `speed`, `odometer`, `energy` and `contacts`.
        """
        track = self._read()
        if track.is_concurrent:
            return append_fields(track.points, "id", track.column("id"), usemask=False).view(np.recarray)
        return track.points.view(np.recarray)

    def export(self, format: str) -> str:
        """Return the track as text in the format `gpx`, `geojson` or `csv`."""
        if format not in _WRITERS:
            raise InvalidInputError(f"format: should be gpx, geojson or csv, not {format!r}")
        return _WRITERS[format](self._read())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the track to a file that ends in `.gpx`, `.geojson` or `.csv`."""
        text = self.export(Path(path).suffix.lower().removeprefix("."))
        try:
            Path(path).expanduser().write_text(text, "utf-8", newline="")
        except OSError as error:
            raise SourceError(f"cannot write {path}: {error.strerror}") from None

    def to_pandas(self) -> Any:
        """Return a `DataFrame` with the fields of `points`, and the `id` and `type` of each point's vehicle.

        Raises `ModuleNotFoundError` if pandas is not installed.
        """
        return formats.as_table(self._read())

    def to_geopandas(self, *, lines: bool = False) -> Any:
        """Return the table of `to_pandas` as a `GeoDataFrame` of points, in WGS 84 and with their altitudes.

        Raises `ModuleNotFoundError` if GeoPandas is not installed.

        Args:
            lines: Give a line for each leg instead, with its `leg`, `id` and `type`, the times of its `start`
                and `end`, and the `distance`, `energy` and `contacts` between them.
        """
        return (formats.as_lines if lines else formats.as_points)(self._read())

    @property
    def __geo_interface__(self) -> dict[str, Any]:
        return formats.as_features(self._read())

    def __reduce__(self) -> tuple[Any, ...]:
        return TrackCopy, (self._read(),)


class TrackCopy(Track):
    """A track as it stood at one moment."""

    def __init__(self, data: TrackData) -> None:
        self._data = data

    def _read(self) -> TrackData:
        return self._data._replace(points=self._data.points.copy())


class PlayerTrack(Track):
    """Where the player has been."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self.clear()

    def clear(self) -> None:
        """Forget all points."""
        with self._lock:
            self._points, self._count = np.zeros(64, POINT), 0
            self._legs: dict[int, Traveller] = {}
            self._began = now()

    def note(self, body: Body, time: float) -> None:
        """Add a point. The view does so twice a second."""
        state, who = body.state, Traveller.of(body)
        x, y, z, vx, vy, vz, heading, pitch, roll = state.item()[:9]
        heading = (heading + body.frame.north_offset(x, z)) % math.tau
        motion = time, *body.frame.to_position(x, z), y, heading, pitch, roll, math.hypot(vx, vy, vz)
        values = *motion, *(state[name].item() for name in TOTALS)
        point = dict(zip(_NAMES[1:], values, strict=True))
        with self._lock:
            rows = self._points[max(self._count - 2, 0) : self._count].tolist()
            recent = [dict(zip(_NAMES, row, strict=True)) for row in rows]
            leg = recent[-1]["leg"] if recent else -1
            if self._legs.get(leg) != who or is_jump(recent[-1], point, 1.0):
                leg += 1
                self._legs[leg] = who
            elif (
                recent[-1]["time"] == time
                or sum(x["leg"] == leg and has_stood(x, point) for x in recent) == 2
            ):
                self._count -= 1
            self._make_room()
            self._points[self._count] = leg, *values
            self._count += 1

    def _read(self) -> TrackData:
        with self._lock:
            points = self._points[: self._count].copy()
            owners = points["leg"] - min(self._legs, default=0)
            return TrackData(points, owners, [*self._legs.values()], self._began, is_concurrent=False)

    def _make_room(self) -> None:
        if self._count == MOST_POINTS:
            self._count //= 2
            self._points[: self._count] = self._points[self._count :]
            self._legs = {leg: x for leg, x in self._legs.items() if leg >= self._points["leg"][0]}
        elif self._count == len(self._points):
            # Its second half takes no memory until it is written.
            self._points, old = np.empty(2 * self._count, POINT), self._points
            self._points[: self._count] = old
