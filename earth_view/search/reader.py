"""The named things in an OpenStreetMap file."""

import logging
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import osmium
import shapely

from earth_view.search.kinds import LINES, Category, kind_of, names_of
from earth_view.search.spelling import spellings
from terrain.arrays import Geometry
from terrain.progress import Progress
from terrain.sources.osm.ordering import UNREADABLE, in_order

log = logging.getLogger(__name__)

_TITLE_KEYS = ("name", "name:en")
# A road's `name` is that of the street, so a bridge or tunnel on it has a key of its own.
_STRUCTURES = {"bridge:name": Category("bridge", 42), "tunnel:name": Category("tunnel", 42)}

Tags = dict[str, str]


class NamedShape(NamedTuple):
    name: str
    forms: set[str]
    """All its names, folded."""
    kind: Category
    shape: Geometry
    """In degrees."""


def read_names(path: Path, cache: Path) -> Iterator[NamedShape]:
    """As much as can be read of the file. What is no sorted PBF is first made into one, in the cache."""
    try:
        with TemporaryDirectory(dir=cache) as scratch:
            ordered = in_order(path, Path(scratch), 0, Progress(f"Reading the names of {path.name}"))
            yield from _read(osmium.io.File(str(ordered), "pbf"))
    except UNREADABLE as error:
        log.warning("Search leaves out the names in %s: %s", path.name, error)


def _read(file: osmium.io.File) -> Iterator[NamedShape]:
    locations = osmium.NodeLocationsForWays(osmium.index.create_map("flex_mem"))
    locations.ignore_errors()
    titled = osmium.filter.KeyFilter(*_TITLE_KEYS, *_STRUCTURES)

    def elements(entity: Any, *filters: Any) -> Any:
        processor = osmium.FileProcessor(file, entity)
        for step in filters:
            processor.with_filter(step)
        return processor

    for node in elements(osmium.osm.NODE, locations, titled):
        tags = dict(node.tags)
        if node.location.valid() and (kind := kind_of(tags, is_way=False)):
            yield from _named(tags, kind, shapely.Point(node.lon, node.lat))

    for way in elements(osmium.osm.WAY, titled, locations):
        tags = dict(way.tags)
        if kind := kind_of(tags, is_way=True):
            yield from _named(tags, kind, _shape([_line(way)], kind))
        for key in _STRUCTURES.keys() & tags.keys():
            yield from _named({"name": tags[key]}, _STRUCTURES[key], _line(way))

    areas = [
        (tags, kind, {part.ref for part in relation.members if part.type == "w"})
        for relation in elements(osmium.osm.RELATION, titled)
        if (tags := dict(relation.tags)).get("type") in ("multipolygon", "boundary")
        and (kind := kind_of(tags, is_way=False))
    ]
    # Osmium's filter takes no negative id, which a draft has.
    wanted = {way for *_, ways in areas for way in ways}
    members = [osmium.filter.IdFilter(wanted)] if min(wanted, default=0) > 0 else []
    lines = {way.id: _line(way) for way in elements(osmium.osm.WAY, *members, locations)} if wanted else {}
    for tags, kind, ways in areas:
        shape = _shape([lines[way] for way in sorted(ways) if way in lines], kind)
        # The scrap of a neighbour's border that an extract holds is not where that neighbour is.
        if shape.area or tags["type"] != "boundary":
            yield from _named(tags, kind, shape)


def _named(tags: Tags, kind: Category, shape: Geometry) -> Iterator[NamedShape]:
    name = next((tags[key] for key in _TITLE_KEYS if tags.get(key)), None)
    if name and not shape.is_empty:
        yield NamedShape(name, {form for other in names_of(tags) for form in spellings(other)}, kind, shape)


def _line(way: Any) -> Geometry:
    """Through those of its nodes that the file has."""
    points = [(node.lon, node.lat) for node in way.nodes if node.location.valid()]
    return shapely.LineString(points if len(set(points)) > 1 else None)


def _shape(lines: list[Geometry], kind: Category) -> Geometry:
    """The area that the lines enclose, or else the lines."""
    outline = shapely.MultiLineString([line for line in lines if not line.is_empty])
    area = None if kind.label in LINES else shapely.build_area(shapely.union_all(outline))
    return outline if area is None or area.is_empty else area
