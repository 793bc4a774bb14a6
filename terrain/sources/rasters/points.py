"""Tables of points (XYZ), in the ways that agencies and spreadsheets write them."""

import csv
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from terrain.arrays import Floats

# Of two that fit, the earlier is meant. None is any run of white space.
_SEPARATORS = (";", "\t", "|", ",", None)
_GROUPING = "'’ \u00a0\u202f"
_NUMBER = re.compile(
    rf"[-+−]?(?:\d{{1,3}}(?:[.,{_GROUPING}]\d{{3}})+(?:[.,]\d*)?|\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?", re.I
)
_NO_VALUE = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none", "nodata"}
_STARTS_WITH_NUMBER = re.compile(r"""[\s"']*[-+−]?[.,]?\d""").match
# A spreadsheet's errors, such as #REF! and #N/A, are cells.
_HASH = r"#(?!N/A|[A-Z]+(/0)?[!?])"
_IS_REMARK = re.compile(rf"""[\s"]*({_HASH}|//|total|sum|mean|average)""", re.I).match
_COMMENT = re.compile(rf"{_HASH}.*", re.I)
# A mark is decimal if other than three digits follow it, or the other mark comes before. Twice, it groups.
_DECIMAL_COMMA = re.compile(r",(?!\d{3}$)\d+$|\..*,|\..*\.")
_DECIMAL_POINT = re.compile(r"\.(?!\d{3}$)\d+$|,.*\.|,.*,")
_COLUMN_NAMES = (
    re.compile(r"\b(x|e|east(ing)?|lo?ng?|longitude|ost(wert)?|rechts(wert)?|xcoord)\b"),
    re.compile(r"\b(y|n|north(ing)?|lat|latitude|nord(wert)?|hoch(wert)?|ycoord)\b"),
    re.compile(r"\b(z|h|ele(v|vation)?|height|alt(itude)?|h(ö|oe)he|depth|d[etg]m|value|band|zcoord)\b"),
)


class Layout(NamedTuple):
    separator: str | None
    decimal_mark: str
    first_row: int
    """How many lines come before the first point."""
    columns: tuple[int, int, int]
    """Of x, y and z."""
    height_label: str | None
    """The title of the column of heights, in lower case. None if a header names no heights."""


def find_layout(head: Sequence[str], *, is_sure: bool) -> Layout | None:
    """From a file's first lines. None unless most of them are rows of three or more numbers.

    If one `is_sure` that it is a table, only those count that start with a number.
    """
    tables = {separator: [_cells(line, separator) for line in head] for separator in _SEPARATORS}
    rows = {
        separator: [i for i, cells in enumerate(table) if sum(map(_is_number, cells)) >= 3]
        for separator, table in tables.items()
    }
    separator = max(rows, key=lambda separator: len(rows[separator]))
    lines = list(filter(_STARTS_WITH_NUMBER if is_sure else re.compile(r"\w").search, head))
    if not rows[separator] or len(rows[separator]) < len(lines) / 2:
        return None
    table = tables[separator]
    width = Counter(len(table[i]) for i in rows[separator]).most_common(1)[0][0]
    first = next(i for i in rows[separator] if len(table[i]) == width)
    numbers = [cell for i in rows[separator] if i >= first for cell in table[i] if _is_number(cell)]
    # Straight under a header, a row with a bad cell is no title.
    counts = [sum(map(_is_number, cells)) if len(cells) == width else -1 for cells in table[:first]]
    start = first - (counts[-2:] == [0, 2])
    return Layout(separator, decimal_mark_of(numbers), start, *_columns(table[:start], table[first]))


def read_points(lines: Iterable[str], layout: Layout) -> Floats:
    """Rows of x, y and z, without those that have no height. Raises `ValueError` that names a bad line."""
    last = 0, ""
    convert = converter(layout.decimal_mark)

    def is_point(line: str) -> bool:
        """Not a title, a rule, a total or a comment. A row with a bad cell is, so that it is named."""
        if _STARTS_WITH_NUMBER(line):
            return True
        return not _IS_REMARK(line) and sum(map(_is_number, _cells(line, layout.separator))) >= 2

    def rows() -> Iterator[str]:
        nonlocal last
        for last in enumerate(lines, 1):
            if last[0] > layout.first_row and is_point(last[1]):
                yield _COMMENT.sub("", last[1]) if "#" in last[1] else last[1]

    def coordinate(cell: str) -> float:
        if not math.isfinite(value := convert(cell)):
            raise ValueError(cell)
        return value

    try:
        points = np.loadtxt(
            rows(),
            delimiter=layout.separator,
            converters=dict(zip(layout.columns, (coordinate, coordinate, convert), strict=True)),
            usecols=layout.columns,
            comments=None,
            quotechar='"',
            ndmin=2,
        )
    except ValueError:
        raise ValueError(f"line {last[0]} should hold x, y and z, not {last[1].strip()[:60]!r}") from None
    return np.asarray(points[np.isfinite(points[:, 2])])


def _cells(line: str, separator: str | None) -> list[str]:
    if separator is None:
        return [cell.strip("\"'") for cell in line.split()]
    cells = [
        cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    ]
    # Split at its decimal commas, `100,5 200,5 120,25` would pass for numbers with their digits grouped.
    return [re.sub(r"(?<=\d) (?=\d)", "_", cell) for cell in cells] if separator == "," else cells


def _is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def decimal_mark_of(numbers: list[str]) -> str:
    points, commas = (sum(map(bool, map(x.search, numbers))) for x in (_DECIMAL_POINT, _DECIMAL_COMMA))
    if points or commas:
        return "." if points >= commas else ","
    return "," if any("," in number for number in numbers) else "."


def converter(decimal_mark: str) -> Callable[[str], float]:
    """It reads a cell as a number, or as NaN if it says that there is none, and raises `ValueError`."""
    other_mark = "," if decimal_mark == "." else "."
    plain = str.maketrans({"−": "-", decimal_mark: ".", **dict.fromkeys(_GROUPING + other_mark)})
    # The other mark may only group digits. Dropped from 120,25 among decimal points, it would give 12025.
    is_grouped = re.compile(rf"\D*\d{{1,3}}([{other_mark}]\d{{3}})+([{decimal_mark}]\d*)?\s*").fullmatch

    def convert(cell: str) -> float:
        if other_mark not in cell:
            try:
                return float(cell.replace(",", "."))
            except ValueError:
                if cell.strip().lower() in _NO_VALUE:
                    return np.nan
        elif not is_grouped(cell):
            raise ValueError(cell)
        return float(cell.translate(plain))

    return convert


def _columns(preamble: list[list[str]], row: list[str]) -> tuple[tuple[int, int, int], str | None]:
    """By the header. Without one they are the first three numbers, after any that counts the rows."""
    numeric = [i for i, cell in enumerate(row) if _is_number(cell)]
    is_counted = len(numeric) > 3 and row[numeric[0]] in ("0", "1")
    x, y, z = numeric[is_counted:][:3]
    for header in reversed(preamble):
        if len(header) == len(row) and sum(map(bool, header)) >= 3:
            titles = [re.sub(r"[_\d]", " ", title.lower()) for title in header]
            east, north, up = (
                next((i for i in numeric if name.search(titles[i])), None) for name in _COLUMN_NAMES
            )
            if east is not None and north is not None and east != north:
                rest = next(i for i in (up, *numeric[is_counted:]) if i not in (None, east, north))
                return (east, north, rest or 0), titles[up] if up is not None and rest == up else None
    return (x, y, z), ""
