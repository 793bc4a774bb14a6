"""Which state of a file was opened. What is cached of a place is keyed by that, so no other may be read."""

from os import PathLike
from pathlib import Path
from typing import NamedTuple

from terrain.errors import ChangedError


class FileVersion(NamedTuple):
    path: str
    size: int
    modified: int
    """In nanoseconds."""

    @classmethod
    def of(cls, location: str | PathLike[str]) -> "FileVersion":
        path = Path(location).resolve()
        status = path.stat()
        return cls(str(path), status.st_size, status.st_mtime_ns)

    def check(self) -> None:
        """Call it after reading, and before what was read is used."""
        try:
            status = Path(self.path).stat()
        except OSError:
            raise changed(Path(self.path).name) from None
        if (status.st_size, status.st_mtime_ns) != self[1:]:
            raise changed(Path(self.path).name)


def changed(name: str) -> ChangedError:
    return ChangedError(f"{name} has changed since the place was opened: open the place again to use it")
