"""A client of the compact stream, written from docs/http.md."""

import json
import re
import struct
from typing import Any

import numpy as np

_TOKENS = re.compile(r'"(?:[^"\\]|\\.)*"|-?\d[\d.e+-]*|true|false|.')
_VALUE = re.compile(r"-?\d|true|false")
_SYMBOLS = str.maketrans("abcdef", ".-e,tf")
_FLAGS = {"t": "true", "f": "false"}
_POSE = np.dtype([("slot", "<u2"), ("position", "<i4", 2), ("altitude", "<f4"), ("rest", "<i2", 6)])
_UNITS = np.array([1e-7, 1e-7, 1, *[np.pi / 2**15] * 3, *[1 / 32] * 3])
_RADIUS, _ECCENTRICITY_SQUARED = 6378137.0, 0.00669437999014


class Reader:
    """It keeps what it is sent as it comes, and makes a state or a crowd of that only when asked."""

    def __init__(self) -> None:
        self.occupants: dict[int, list[Any]] = {}
        self.absent: set[str] = set()
        self.scenery: dict[str, Any] = {}
        self.time = 0.0
        """Of the latest crowd."""
        self._tokens: list[str] = []
        self._values: list[int] = []
        self._poses: dict[int, tuple[float, bytes, int, int]] = {}

    def take(self, message: str | bytes) -> dict[str, Any]:
        """Return a text message parsed. A binary one gives `{"status": None}` if it has a state."""
        if isinstance(message, bytes):
            return self._take_binary(message)
        document: dict[str, Any] = json.loads(message)
        if "status" in document:
            self._tokens = _TOKENS.findall(message)
            self._values = [i for i, token in enumerate(self._tokens) if _VALUE.match(token)]
        elif changes := document.get("changes"):
            for slot in changes.get("removed", ()):
                del self.occupants[slot], self._poses[slot]
            self.occupants |= {occupant[0]: occupant for occupant in changes.get("added", ())}
            self.absent = (self.absent | set(changes.get("absent", ()))) - set(changes.get("present", ()))
            self.scenery |= {name: changes[name] for name in ("airfield", "stamps") if name in changes}
        return document

    @property
    def text(self) -> str:
        """Of the latest state."""
        return "".join(self._tokens)

    def row(self, slot: int) -> list[Any]:
        """As the plain format has it, carried on to the time of the latest crowd."""
        (_, name, design, color, names, _), (time, data, number, at) = self.occupants[slot], self._poses[slot]
        rows = np.frombuffer(data, _POSE, struct.unpack_from("<H", data, 8)[0], 10)
        own = rows[number]
        pose = np.array([*own["position"], own["altitude"], *own["rest"]]) * _UNITS
        (east, up, south), sin = pose[6:] * (self.time - time), np.sin(np.radians(pose[0]))
        normal = _RADIUS / np.sqrt(1 - _ECCENTRICITY_SQUARED * sin**2)
        meridian = normal**3 * (1 - _ECCENTRICITY_SQUARED) / _RADIUS**2
        pose[:3] += np.degrees(-south / meridian), np.degrees(east / normal / np.sqrt(1 - sin**2)), up
        row = [name, design, color, *pose.tolist()]
        if names is not None:
            row.append(dict(zip(names, struct.unpack_from(f"<{len(names)}e", data, at), strict=True)))
        return row

    def _take_binary(self, message: bytes) -> dict[str, Any]:
        end = 2 + int.from_bytes(message[:2], "little")
        changed = message[2:end].hex().translate(_SYMBOLS).split(",")
        for index, value in zip(self._values, changed, strict=False):
            if value:
                self._tokens[index] = _FLAGS.get(value, value)
        if data := message[end:]:
            self.time, count = struct.unpack_from("<dH", data)
            at = 10 + count * _POSE.itemsize
            for number, slot in enumerate(np.frombuffer(data, _POSE, count, 10)["slot"].tolist()):
                self._poses[slot] = self.time, data, number, at
                at += 2 * len(self.occupants[slot][4] or ())
        return {"status": None} if end > 2 else {}
