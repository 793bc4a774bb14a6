"""How records are stored: as named columns of JSON values, exactly, leaving out those that are all zero.

The names of the columns belong to the stored format. A solver may rename, reorder or add its own fields.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from terrain.arrays import Records
from terrain.errors import InvalidInputError
from terrain.geodesy.frame import FRAME_RADIUS

Columns = dict[str, list[Any]]
Range = tuple[float, float]

# JavaScript rounds whole numbers beyond this.
_LARGEST_EXACT = 2**53
USUAL: Range = -2000.0, 2000.0
"""What no speed, rate or angle reaches."""
ANY, FAR, COUNT = (-math.inf, math.inf), (-1e8, 1e8), (0, 2**62)
SHARE, SIGNED, FLAG = (0.0, 1.0), (-1.0, 1.0), (0, 1)
IN_FRAME, HEIGHT = (-FRAME_RADIUS, FRAME_RADIUS), (-2e4, 1e6)


@dataclass(frozen=True)
class Schema:
    """The columns of one type of record. A field that none of them holds is not stored."""

    ranges: Mapping[str, Range]
    """By the names of columns, several to a key. They keep a forged document from upsetting a kernel."""
    fields: Mapping[str, str] = field(default_factory=dict)
    """The record's field for each column that has another name."""
    may_be_nan: tuple[str, ...] = ()

    def plus(self, ranges: Mapping[str, Range], **changes: Any) -> "Schema":
        fields = {**self.fields, **changes.pop("fields", {})}
        return replace(self, ranges={**self.ranges, **ranges}, fields=fields, **changes)

    @property
    def columns(self) -> dict[str, Range]:
        return {name: limits for names, limits in self.ranges.items() for name in names.split()}

    def write(self, records: Records) -> Columns:
        found = ((name, np.ascontiguousarray(self._values(records, name))) for name in self.columns)
        return {name: _listed(values.ravel()) for name, values in found if values.view(np.uint8).any()}

    def read(self, columns: Columns, records: Records, where: str) -> None:
        """Fill in records of the right number. `where` is the columns' path in their document."""
        if unknown := sorted(columns.keys() - self.columns.keys()):
            raise InvalidInputError(f"{where}.{unknown[0]}: unknown field")
        for name, (low, high) in self.columns.items():
            own = self._values(records, name)
            try:
                values = np.array(columns.get(name, np.zeros(own.size)), own.dtype).reshape(own.shape)
            except (TypeError, ValueError, OverflowError):
                raise InvalidInputError(f"{where}.{name}: should be a list of {own.size} numbers") from None
            is_sound = ((values >= low) & (values <= high)) | ((name in self.may_be_nan) & np.isnan(values))
            if not is_sound.all():
                raise InvalidInputError(f"{where}.{name}: {values[~is_sound].flat[0]} is out of range")
            own[...] = values

    def _values(self, records: Records, column: str) -> Any:
        for name in self.fields.get(column, column).split("."):
            records = np.asarray(records)[name]
        return records


MOTION = Schema({"x z": IN_FRAME, "y": HEIGHT, "vx vy vz heading pitch roll": USUAL})
BODY_SCHEMA = MOTION.plus(
    {
        "waiting resting near_edge grounded": FLAG,
        "odometer energy scrapes_until touches_until": (0.0, 1e30),
        "contact_count": COUNT,
    },
    # A car's column `contacts` has the heights of its wheels.
    fields={"contact_count": "contacts"},
)


def _listed(values: Any) -> list[Any]:
    """What JSON or JavaScript would change is written as text."""
    listed: list[Any] = values.tolist()
    if values.dtype.kind == "f":
        is_odd = ~np.isfinite(values) | ((values == 0) & np.signbit(values))
    else:
        is_odd = np.abs(values) > _LARGEST_EXACT if values.dtype.kind == "i" else values[:0]
    for i in np.flatnonzero(is_odd).tolist():
        listed[i] = repr(listed[i])
    return listed
