"""Arrays as bytes: one after another, in NumPy's own format."""

import io
import threading
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

# NumPy reads a header with `ast`, which fails in some Pythons when two threads use it (CPython's gh-106905).
_READING = threading.Lock()


def pack(arrays: Iterable[NDArray[Any]]) -> bytes:
    stream = io.BytesIO()
    for array in arrays:
        np.save(stream, array)
    return stream.getvalue()


def unpack(data: bytes, count: int) -> list[NDArray[Any]]:
    stream = io.BytesIO(data)
    with _READING:
        return [np.load(stream) for _ in range(count)]
