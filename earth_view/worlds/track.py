"""`view.track`: where the player has been, and that as GPX, GeoJSON and CSV."""

import csv
import io
import json
import math
import os
import threading
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from sim.kinds.bodies import Body
from terrain.arrays import Records
from terrain.errors import InvalidInputError, SourceError

MEDIA_TYPES = {"gpx": "application/gpx+xml", "geojson": "application/geo+json", "csv": "text/csv"}
# Some 18 hours of motion, and 9 MB. Beyond that the older half goes.
MOST_POINTS = 2**17
# With the decimals that each is written with.
_FIELDS = {
    "time": 3,
    "latitude": 8,
    "longitude": 8,
    "altitude": 3,
    "heading": 5,
    "pitch": 5,
    "roll": 5,
    "speed": 3,
}
_POINT = np.dtype([("leg", "i8"), *((name, "f8") for name in _FIELDS)])
# Whoever turns up this many metres farther off than they could have gone has been put there.
_JUMP = 10.0
_METRES_PER_DEGREE = 111_000.0


class Track:
    """Where the player has been, in legs: stretches in one vehicle, or on foot, with no jump."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self.clear()

    def clear(self) -> None:
        """Forget all points."""
        with self._lock:
            self._points, self._count = np.zeros(64, _POINT), 0
            self._legs: dict[int, dict[str, str]] = {}
            self._began = datetime.now(UTC).replace(microsecond=0)

    def note(self, body: Body, time: float) -> None:
        """Add a point. The view does so twice a second."""
        state = body.state
        x, y, z, vx, vy, vz, heading, pitch, roll = state.item()[:9]
        heading = (heading + body.frame.north_offset(x, z)) % math.tau
        point = time, *body.frame.to_position(x, z), y, heading, pitch, roll, math.hypot(vx, vy, vz)
        about = {"id": body.id, "type": body.design.id, "kind": body.kind.name, "label": body.design.label}
        with self._lock:
            recent = self._points[max(self._count - 2, 0) : self._count].tolist()
            leg = recent[-1][0] if recent else -1
            if self._legs.get(leg) != about or _is_jump(recent[-1][1:], point):
                leg += 1
                self._legs[leg] = about
            elif recent[-1][1] == time or [(x[0], *x[2:4]) for x in recent] == [(leg, *point[1:3])] * 2:
                # A halt needs only its two ends.
                self._count -= 1
            self._make_room()
            self._points[self._count] = leg, *point
            self._count += 1

    def points(self) -> Records:
        """Return a record array of `leg`, `time`, the position, `heading`, `pitch`, `roll` and `speed`."""
        with self._lock:
            return self._points[: self._count].copy().view(np.recarray)

    def export(self, format: str) -> str:
        """Return the track as text in the format `gpx`, `geojson` or `csv`."""
        if format not in MEDIA_TYPES:
            raise InvalidInputError(f"format: should be gpx, geojson or csv, not {format!r}")
        return {"gpx": self._gpx, "geojson": self._geojson, "csv": self._csv}[format]()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the track to a file that ends in `.gpx`, `.geojson` or `.csv`."""
        text = self.export(Path(path).suffix.lower().removeprefix("."))
        try:
            Path(path).expanduser().write_text(text, "utf-8", newline="")
        except OSError as error:
            raise SourceError(f"cannot write {path}: {error.strerror}") from None

    def _make_room(self) -> None:
        if self._count == MOST_POINTS:
            self._count //= 2
            self._points[: self._count] = self._points[self._count :]
            self._legs = {leg: x for leg, x in self._legs.items() if leg >= self._points["leg"][0]}
        elif self._count == len(self._points):
            self._points = np.resize(self._points, 2 * self._count)

    def _by_leg(self) -> Iterator[tuple[int, dict[str, str], dict[str, list[float]]]]:
        with self._lock:
            points, legs = self._points[: self._count].copy(), dict(self._legs)
        for own in np.split(points, np.flatnonzero(np.diff(points["leg"])) + 1) if len(points) else ():
            leg = int(own["leg"][0])
            yield leg, legs[leg], {name: own[name].round(digits).tolist() for name, digits in _FIELDS.items()}

    def _csv(self) -> str:
        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow(["leg", "id", "type", *_FIELDS])
        for leg, about, columns in self._by_leg():
            writer.writerows(
                [leg, about["id"], about["type"], *row] for row in zip(*columns.values(), strict=True)
            )
        return text.getvalue()

    def _geojson(self) -> str:
        features = []
        for leg, about, columns in self._by_leg():
            positions = np.column_stack([columns[name] for name in ("longitude", "latitude", "altitude")])
            # RFC 7946 asks that no line crosses the antimeridian.
            cuts = np.flatnonzero(np.abs(np.diff(positions[:, 0])) > 180) + 1
            for rows in np.split(np.arange(len(positions)), cuts):
                geometry: dict[str, Any] = {"type": "LineString", "coordinates": positions[rows].tolist()}
                if len(rows) == 1:
                    geometry = {"type": "Point", "coordinates": geometry["coordinates"][0]}
                along = {f"{name}s": [columns[name][row] for row in rows] for name in ("time", "speed")}
                features.append(
                    {"type": "Feature", "geometry": geometry, "properties": {"leg": leg, **about, **along}}
                )
        return json.dumps({"type": "FeatureCollection", "features": features})

    def _gpx(self) -> str:
        """Its times count from when the track began by the wall clock, and never run back."""
        root = ElementTree.Element(
            "gpx", version="1.1", creator="earth-view", xmlns="http://www.topografix.com/GPX/1/1"
        )
        elapsed, add = 0.0, ElementTree.SubElement
        for _, about, columns in self._by_leg():
            track = add(root, "trk")
            add(track, "name").text, add(track, "type").text = about["label"], about["kind"]
            segment, offset = add(track, "trkseg"), elapsed - columns["time"][0]
            for time, latitude, longitude, altitude, *_ in zip(*columns.values(), strict=True):
                elapsed = time + offset
                point = add(
                    segment, "trkpt", lat=f"{latitude:.8f}", lon=f"{(longitude + 180) % 360 - 180:.8f}"
                )
                add(point, "ele").text = f"{altitude:.3f}"
                moment = self._began + timedelta(seconds=elapsed)
                add(point, "time").text = moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
        ElementTree.indent(root)
        return '<?xml version="1.0" encoding="UTF-8"?>\n' + ElementTree.tostring(root, encoding="unicode")


def _is_jump(old: tuple[float, ...], new: tuple[float, ...]) -> bool:
    seconds, east = new[0] - old[0], ((new[2] - old[2] + 180) % 360 - 180) * math.cos(math.radians(new[1]))
    metres = math.hypot(new[1] - old[1], east) * _METRES_PER_DEGREE
    return not 0 <= seconds <= 1 or metres > 2 * max(old[-1], new[-1]) * seconds + _JUMP
