"""Heights in text that GDAL does not read right. Each file is gridded once, into the cache."""

import hashlib
import io
import json
import logging
import re
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

import numpy as np
import rasterio

from terrain.caching.code import code_digest
from terrain.sources.rasters.ascii_grids import is_ascii_grid, is_plain, read_ascii_grid
from terrain.sources.rasters.gridding import Grid, TooFewPointsError, interpolated, on_lattice
from terrain.sources.rasters.points import Layout, find_layout, read_points

log = logging.getLogger(__name__)

_HEAD = 16 * 1024
# Fewer points than this are no sign of a grid.
_FEWEST = 9
_LONGEST_HEADER = 80
_LABELLED_UNIT = re.compile(r"\b(ft|feet|m|metres|meters|cm)\b")
# A larger file takes a second or more, and is worth a line in the log.
_SLOW_BYTES = 20 * 2**20


class TextTable:
    """A file that may be a table of points, or an ASCII grid that is not as a GIS writes it."""

    def __init__(self, name: str, open_bytes: Callable[[], IO[bytes]]) -> None:
        self._name, self._open_bytes = name, open_bytes
        with open_bytes() as stream:
            self._start = stream.read(_HEAD)
        self._encoding = json.detect_encoding(self._start)
        text = self._start.decode(self._encoding, "replace")
        lines = [] if "\0" in text else text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
        self._head = lines[:-1] if len(self._start) == _HEAD and len(lines) > 1 else lines
        self.is_ascii_grid = is_ascii_grid(self._head)

    @property
    def is_odd_ascii_grid(self) -> bool:
        return self.is_ascii_grid and not is_plain(self._start)

    @property
    def has_points(self) -> bool:
        return find_layout(self._head, is_sure=False) is not None

    def gridded(self, folder: Path, address: str, version: object, crs: str | None, *, is_sure: bool) -> Path:
        """The GeoTIFF. Unless one `is_sure` that it is terrain, only a regular grid will do.

        Raises `ValueError` for what is wrong with the text.
        """
        own = _digest(address)
        path = folder / f"{own}-{_digest(repr((version, crs, code_digest(__name__)[:16])))}.tif"
        if not path.exists():
            grid, label = self._read(is_sure)
            folder.mkdir(exist_ok=True)
            for stale in folder.glob(f"{own}-*.tif"):
                stale.unlink(missing_ok=True)
            with TemporaryDirectory(dir=folder) as scratch:
                _write(Path(scratch, path.name), grid, crs, label).replace(path)
        return path

    def _read(self, is_sure: bool) -> tuple[Grid, str]:
        with self._open_bytes() as stream, io.TextIOWrapper(stream, self._encoding, "replace") as lines:
            if self.is_ascii_grid:
                return read_ascii_grid(lines, self._head), ""
            layout = self._layout(is_sure)
            points = read_points(lines, layout)
            if stream.tell() > _SLOW_BYTES:
                log.info("Gridding %s", self._name)
        if len(points) < (2 if is_sure else _FEWEST):
            raise TooFewPointsError("it has too few points with a height")
        grid = on_lattice(points)
        if grid is None and not is_sure:
            raise ValueError("its points are no regular grid: if they are the terrain, name it .xyz")
        return grid or interpolated(points), layout.height_label or ""

    def _layout(self, is_sure: bool) -> Layout:
        layout = find_layout(self._head, is_sure=is_sure)
        if (
            layout is None
            and re.fullmatch(r"[\w\s,;\"]*", text := "".join(self._head))
            and len(text) < _LONGEST_HEADER
        ):
            raise TooFewPointsError("it has no points")
        if layout is None:
            first = next((line.strip()[:60] for line in self._head if line.strip()), "")
            raise ValueError(f"it should hold a row of x, y and z for each point, and starts with {first!r}")
        if not is_sure and (layout.height_label is None or re.search("value|band", layout.height_label)):
            raise ValueError("its header names no heights: if they are, name it .xyz")
        return layout


def _write(path: Path, grid: Grid, crs: str | None, label: str) -> Path:
    rows, columns = grid.heights.shape
    layout = {"width": columns, "height": rows, "count": 1, "dtype": "float32", "nodata": np.nan}
    packing = {"tiled": True, "compress": "deflate", "predictor": 3, "zlevel": 1}
    with rasterio.open(path, "w", "GTiff", crs=crs, transform=grid.transform, **layout, **packing) as raster:
        raster.write(grid.heights, 1)
        if unit := _LABELLED_UNIT.search(label):
            raster.units = [unit[1]]
        # Soundings are written with either sign.
        if "depth" in label and np.nanmedian(grid.heights) > 0:
            raster.update_tags(1, positive="down")
    return path


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()[:16]
