"""Records as JSON, exactly: a list of values for each field by name, without the fields that are all zero."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from terrain.arrays import Records
from terrain.errors import InvalidInputError

Columns = dict[str, list[Any]]
Range = tuple[float, float]

# JavaScript rounds whole numbers beyond this.
_LARGEST_EXACT = 2**53
# What no speed, rate or angle reaches.
_USUAL: Range = -2000.0, 2000.0
ANY: Range = -math.inf, math.inf
COUNT: Range = 0, 2**62


class Table(NamedTuple):
    """How records of one type are stored. Ranges keep a forged document from upsetting a kernel."""

    ranges: Mapping[str, Range]
    derived: tuple[str, ...] = ()
    """Fields that are worked out again, and not stored."""
    may_be_nan: tuple[str, ...] = ()

    def write(self, records: Records) -> Columns:
        fields = ((name, np.ascontiguousarray(values)) for name, values in self._leaves(records))
        return {name: _listed(values.ravel()) for name, values in fields if values.view(np.uint8).any()}

    def read(self, columns: Columns, records: Records, where: str) -> None:
        """Into records of the right number."""
        fields = dict(self._leaves(records))
        if unknown := sorted(columns.keys() - fields.keys()):
            raise InvalidInputError(f"{where}.{unknown[0]}: unknown field")
        for name, field in fields.items():
            try:
                values = np.array(columns.get(name, np.zeros(field.size)), field.dtype).reshape(field.shape)
            except (TypeError, ValueError, OverflowError):
                raise InvalidInputError(f"{where}.{name}: should be a list of {field.size} numbers") from None
            low, high = self.ranges.get(name, _USUAL)
            is_sound = ((values >= low) & (values <= high)) | ((name in self.may_be_nan) & np.isnan(values))
            if not is_sound.all():
                raise InvalidInputError(f"{where}.{name}: {values[~is_sound].flat[0]} is out of range")
            field[...] = values

    def _leaves(self, records: Records, prefix: str = "") -> Iterator[tuple[str, Any]]:
        for name in records.dtype.names:
            if prefix + name not in self.derived:
                values = np.asarray(records)[name]
                if values.dtype.names:
                    yield from self._leaves(values, f"{prefix}{name}.")
                else:
                    yield prefix + name, values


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
