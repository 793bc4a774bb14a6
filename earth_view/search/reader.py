"""The named things and the addresses in an OpenStreetMap file."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import osmium
import shapely

from earth_view.search.kinds import HOUSE, LINES, Category, kind_of, names_of
from earth_view.search.spelling import spellings
from terrain.arrays import Geometry
from terrain.progress import Progress
from terrain.sources.osm.ordering import UNREADABLE, in_order

log = logging.getLogger(__name__)

_TITLE_KEYS = ("name", "name:en", "addr:housename")
_NUMBER = "addr:housenumber"
# From the smallest to the largest, since a post town may be far off.
_TOWN_KEYS = ("addr:hamlet", "addr:village", "addr:town", "addr:city")
_AREA_KEYS = ("addr:suburb", "addr:postcode")
# The middle of a house is taken from so many corners, since reading them is slow.
_CORNERS = 4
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


class StreetAddress(NamedTuple):
    street: str
    number: str
    towns: tuple[str, ...]
    areas: tuple[str, ...]
    """Its suburb and its postcode."""
    point: tuple[float, float]
    """The longitude and the latitude."""


def read_names(path: Path, cache: Path) -> Iterator[NamedShape | StreetAddress]:
    """As much as can be read of the file. What is no sorted PBF is first made into one, in the cache."""
    try:
        with TemporaryDirectory(dir=cache) as scratch:
            ordered = in_order(path, Path(scratch), 0, Progress(f"Reading the names of {path.name}"))
            yield from _read(osmium.io.File(str(ordered), "pbf"))
    except UNREADABLE as error:
        log.warning("Search leaves out the names in %s: %s", path.name, error)


def _read(file: osmium.io.File) -> Iterator[NamedShape | StreetAddress]:
    locations = osmium.NodeLocationsForWays(osmium.index.create_map("flex_mem"))
    locations.ignore_errors()
    wkb = osmium.geom.WKBFactory()
    titled = osmium.filter.KeyFilter(*_TITLE_KEYS, *_STRUCTURES, _NUMBER)

    def elements(entity: Any, *filters: Any) -> Any:
        processor = osmium.FileProcessor(file, entity)
        for step in filters:
            processor.with_filter(step)
        return processor

    areas, streets = [], dict[tuple[str, int], str]()
    for relation in elements(osmium.osm.RELATION, titled):
        tags = dict(relation.tags)
        if tags.get("type") in ("multipolygon", "boundary"):
            if (kind := _kind(tags, is_way=False)) or _NUMBER in tags:
                areas.append((tags, kind, {part.ref for part in relation.members if part.type == "w"}))
        elif tags.get("type") in ("associatedStreet", "street") and "name" in tags:
            streets |= {(x.type, x.ref): tags["name"] for x in relation.members if x.role != "street"}

    for node in elements(osmium.osm.NODE, locations, titled):
        if (location := node.location).valid():
            tags, point = _tags_of(node), (location.lon, location.lat)
            if kind := _kind(tags, is_way=False):
                yield from _named(tags, kind, shapely.Point(point))
            yield from _addressed(tags, streets.get(("n", node.id)), [point])

    for way in elements(osmium.osm.WAY, titled, locations):
        tags = _tags_of(way)
        if kind := _kind(tags, is_way=True):
            yield from _named(tags, kind, _shape([_line(way, wkb)], kind))
        for key in _STRUCTURES.keys() & tags.keys():
            yield from _named({"name": tags[key]}, _STRUCTURES[key], _line(way, wkb))
        if _NUMBER in tags:
            yield from _addressed(tags, streets.get(("w", way.id)), _corners(way))

    # Osmium's filter takes no negative id, which a draft has.
    wanted = {way for *_, ways in areas for way in ways}
    members = [osmium.filter.IdFilter(wanted)] if min(wanted, default=0) > 0 else []
    lines = (
        {way.id: _line(way, wkb) for way in elements(osmium.osm.WAY, *members, locations)} if wanted else {}
    )
    for tags, kind, ways in areas:
        shape = _shape([lines[way] for way in sorted(ways) if way in lines], kind or HOUSE)
        # The scrap of a neighbour's border that an extract holds is not where that neighbour is.
        if kind and (shape.area or tags["type"] != "boundary"):
            yield from _named(tags, kind, shape)
        if _NUMBER in tags and not shape.is_empty:
            yield from _addressed(tags, None, [*shape.point_on_surface().coords])


def _tags_of(element: Any) -> Tags:
    """Most of what is read has only an address, and to ask for a few tags is quicker than to list all."""
    tags = element.tags
    if any(key in tags for key in (*_TITLE_KEYS, *_STRUCTURES)):
        return dict(tags)
    keys = _NUMBER, "addr:street", "addr:place", *_TOWN_KEYS, *_AREA_KEYS
    return {key: value for key in keys if (value := tags.get(key))}


def _kind(tags: Tags, *, is_way: bool) -> Category | None:
    return kind_of(tags, is_way=is_way) if tags.keys() & _TITLE_KEYS else None


def _addressed(tags: Tags, street: str | None, points: list[tuple[float, float]]) -> Iterator[StreetAddress]:
    """`street` is that of a relation which the house is in."""
    street = tags.get("addr:street") or street or tags.get("addr:place")
    if street and points and _NUMBER in tags:
        towns, areas = (tuple(filter(None, map(tags.get, keys))) for keys in (_TOWN_KEYS, _AREA_KEYS))
        longitude, latitude = (sum(values) / len(points) for values in zip(*points, strict=True))
        yield StreetAddress(street, tags[_NUMBER], towns, areas, (longitude, latitude))


def _corners(way: Any) -> list[tuple[float, float]]:
    nodes = way.nodes
    count = len(nodes) - (len(nodes) > 1 and way.is_closed())
    picked = range(count) if count <= _CORNERS else (i * count // _CORNERS for i in range(_CORNERS))
    return [(at.lon, at.lat) for i in picked if (at := nodes[i].location).valid()]


def _named(tags: Tags, kind: Category, shape: Geometry) -> Iterator[NamedShape]:
    name = next((tags[key] for key in _TITLE_KEYS if tags.get(key)), None)
    if name and not shape.is_empty:
        yield NamedShape(name, {form for other in names_of(tags) for form in spellings(other)}, kind, shape)


def _line(way: Any, wkb: Any) -> Geometry:
    """Through those of its nodes that the file has."""
    with suppress(RuntimeError, osmium.InvalidLocationError):
        return shapely.from_wkb(wkb.create_linestring(way))
    points = [(node.lon, node.lat) for node in way.nodes if node.location.valid()]
    return shapely.LineString(points if len(set(points)) > 1 else None)


def _shape(lines: list[Geometry], kind: Category) -> Geometry:
    """The area that the lines enclose, or else the lines."""
    if len(lines) == 1 and (kind.label in LINES or not lines[0].is_closed):
        return lines[0]
    outline = shapely.MultiLineString([line for line in lines if not line.is_empty])
    area = None if kind.label in LINES else shapely.build_area(shapely.union_all(outline))
    return outline if area is None or area.is_empty else area
