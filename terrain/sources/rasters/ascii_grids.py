"""Esri ASCII grids that an editor or a spreadsheet has saved, which GDAL refuses or reads as zeros."""

import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from affine import Affine

from terrain.sources.rasters.gridding import Grid
from terrain.sources.rasters.points import converter, decimal_mark_of

_FIELD = re.compile(
    r"""[\s"]*(ncols|nrows|[xy]ll(?:corner|center)|cellsize|d[xy]|nodata_value)\b"?(\W)[\s"]*([^\s";]*)""",
    re.I,
)
_PLAIN = re.compile(rb"(?:[a-z_]+[ \t]+\S+[ \t]*\r?\n){5,7}(?:[-+\d.e\s]|nan)*n?a?", re.I)


def is_ascii_grid(head: Sequence[str]) -> bool:
    return {"ncols", "nrows"} <= {field[1].lower() for field in map(_FIELD.match, head) if field}


def is_plain(head: bytes) -> bool:
    """As a GIS writes it."""
    return _PLAIN.fullmatch(head) is not None


def read_ascii_grid(lines: Iterable[str], head: Sequence[str]) -> Grid:
    """Raises `ValueError`."""
    fields = {number: field for number, line in enumerate(head) if (field := _FIELD.match(line))}
    has_commas = any(field[2] == "," for field in fields.values())
    cells = re.compile(r'"([^"]+)"|([^\s;,"]+)' if has_commas else r'"([^"]+)"|([^\s;"]+)').findall

    def split(line: str) -> list[str]:
        return [quoted or bare for quoted, bare in cells(line)]

    convert = converter(decimal_mark_of([cell for line in head[min(fields) :] for cell in split(line)]))

    def values() -> Iterator[float]:
        for number, line in enumerate(lines):
            try:
                yield from map(convert, split(line)) if number > max(fields) else ()
            except ValueError:
                raise ValueError(
                    f"line {number + 1} should hold heights, not {line.strip()[:60]!r}"
                ) from None

    try:
        header = {field[1].lower(): convert(split(head[number])[1]) for number, field in fields.items()}
        width, height = (header.get(name) or header["cellsize"] for name in ("dx", "dy"))
        west = header["xllcorner"] if "xllcorner" in header else header["xllcenter"] - width / 2
        south = header["yllcorner"] if "yllcorner" in header else header["yllcenter"] - height / 2
        rows, columns = int(header["nrows"]), int(header["ncols"])
    except (LookupError, ValueError):
        raise ValueError(
            "its header needs numbers for ncols, nrows, xllcorner, yllcorner and cellsize"
        ) from None
    heights = np.fromiter(values(), np.float32)
    if heights.size != rows * columns:
        raise ValueError(f"it has {heights.size:,} heights, and its header says {columns:,} × {rows:,}")
    heights[heights == np.float32(header.get("nodata_value", np.nan))] = np.nan
    return Grid(heights.reshape(rows, columns), Affine(width, 0, west, 0, -height, south + rows * height))
