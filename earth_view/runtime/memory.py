"""Keeps our own processes small. glibc holds on to freed memory, in a heap for each thread."""

import ctypes
import platform
from functools import cache

# At Python's usual 700, collections take a fifth of the time to start.
GC_THRESHOLD = 30_000
_M_ARENA_MAX, _HEAPS = -8, 2


@cache
def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def share_heaps() -> None:
    if library := _glibc():
        library.mallopt(_M_ARENA_MAX, _HEAPS)


def give_back_memory() -> None:
    """A city's tile leaves 80 MB free behind it."""
    if library := _glibc():
        library.malloc_trim(0)
