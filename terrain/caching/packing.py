"""Arrays as bytes: one after another, in NumPy's own format."""

import io
import threading
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

# NumPy reads a header with `ast`, which fails in some Pythons when two threads use it (CPython's gh-106905).
PARSING = threading.Lock()


def pack(arrays: Iterable[NDArray[Any]]) -> bytes:
    stream = io.BytesIO()
    for array in arrays:
        np.save(stream, array)
    return stream.getvalue()


def unpack(data: bytes, count: int | None = None) -> list[NDArray[Any]]:
    """The first so many arrays, or all."""
    stream, arrays = io.BytesIO(data), list[NDArray[Any]]()
    with PARSING:
        while stream.tell() < len(data) if count is None else len(arrays) < count:
            arrays.append(np.load(stream))
    return arrays


def unpack_like(data: bytes, blank: Sequence[NDArray[Any]]) -> list[NDArray[Any]]:
    """A tile from an earlier archive lacks the last fields, which are then those of a blank one."""
    arrays = unpack(data)
    return [*arrays, *blank[len(arrays) :]]
