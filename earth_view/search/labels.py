"""The names to write over a tile: settlements, waters, islands, peaks and airfields."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import mercantile

from earth_view.search.spelling import fold

ZOOMS = range(15)
GROUPS = {
    **dict.fromkeys(("city", "town", "village", "hamlet"), "settlement"),
    **dict.fromkeys(("borough", "suburb", "quarter", "neighbourhood"), "district"),
    **dict.fromkeys(("lake", "reservoir", "lagoon", "bay", "strait"), "water"),
    **dict.fromkeys(("peak", "volcano"), "peak"),
    **dict.fromkeys(("island", "islet", "glacier", "airfield"), "land"),
}
"""Of each kind that gets a label."""
# Of each group in a tile, so that a hundred villages leave room for a lake.
_MOST = 16


class Label(NamedTuple):
    name: str
    kind: str
    latitude: float
    longitude: float
    prominence: float
    span: float | None = None
    elevation: float | None = None


def choose_labels(labels: Iterable[Label], tile: mercantile.Tile) -> list[Label]:
    """The foremost of those within the tile. Of namesakes from several maps, the first map's holds."""
    west, south, east, north = mercantile.bounds(tile)
    distinct: dict[tuple[str, str], Label] = {}
    for label in labels:
        if west <= label.longitude < east and south < label.latitude <= north:
            distinct.setdefault((fold(label.name) or label.name, GROUPS[label.kind]), label)
    counts: Counter[str] = Counter()
    chosen = []
    for label in sorted(distinct.values(), key=lambda label: (-label.prominence, -(label.span or 0))):
        counts[GROUPS[label.kind]] += 1
        if counts[GROUPS[label.kind]] <= _MOST:
            chosen.append(label)
    return chosen
