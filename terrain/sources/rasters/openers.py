"""Reading a raster through Python code that may fail, which GDAL's callbacks cannot cope with."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

# A picklable `opener=` for rasterio: it takes a path and a mode, and gives a file that can read and seek.
Opener: TypeAlias = Callable[..., Any]


@contextmanager
def shielded(opener: Opener, address: str) -> Iterator[Opener]:
    """An opener whose files never raise. Their first error is raised when the block ends instead.

    That is so even if the block succeeds, since GDAL carries on without overviews or a CRS that it lost.
    """
    errors: list[Exception] = []

    def open_file(path: str, mode: str = "rb") -> _QuietFile:
        # Rasterio tries out other paths, and each could be a request.
        if path == address and not errors:
            try:
                return _QuietFile(opener(path, mode="rb"), errors)
            except Exception as error:
                errors.append(error)
        raise FileNotFoundError(path)

    try:
        yield open_file
    finally:
        if errors:
            raise errors[0]


class _QuietFile(io.IOBase):
    """After an error it looks cut short, and asks nothing more of the real file."""

    def __init__(self, file: Any, errors: list[Exception]) -> None:
        self._file, self._errors = file, errors

    def read(self, size: int = -1) -> bytes:
        return bytes(self._attempt(self._file.read, size) or b"")

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        self._attempt(self._file.seek, offset, whence)
        return self.tell()

    def tell(self) -> int:
        return int(self._attempt(self._file.tell) or 0)

    def close(self) -> None:
        self._file.close()
        super().close()

    def _attempt(self, method: Callable[..., Any], *arguments: int) -> Any:
        try:
            return None if self._errors else method(*arguments)
        except Exception as error:
            self._errors.append(error)
            return None
