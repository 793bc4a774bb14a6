"""Buildings as the volumes that Simple 3D Buildings makes of their outlines and parts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from terrain.arrays import Bounds, Geometry
from terrain.geodesy.mercator import ground_scale
from terrain.shapes import area_of, polygons_of
from terrain.sources.osm.features import Feature, FeatureKind, Tags
from terrain.sources.osm.roof_tags import includes_roof, roof_rise, underside
from terrain.sources.osm.source import Queryable
from terrain.sources.osm.storeys import STOREY, building_height, tagged_height

# The share of a part that lies in its outline, and of a vector tile's building that is taken for a part.
_MOSTLY, _NESTED = 0.5, 0.9
# Parts that cover this share of their outline are meant to cover it all.
_COVERED = 0.95
# What parts leave of an outline is a slip of the pen where it is narrower than this, in metres.
_SLIVER = 1.0
# An outline's `height` is that of its highest part. It is not that of the rest too if that part begins at
# the first share of it, as a dome does, or if it is the second times what the rest is likely to have.
_CROWNING, _TOWERING = 0.6, 2.5
# In metres: a part stands out this far from a larger one that it lies in, or their walls would flicker.
_PROUD = 0.03
# From afar, a part shows down to this share of the least building's size, and always if it is this tall.
_SMALLEST_PART, _SKYLINE = 1 / 3, 25.0
_HEIGHTS = "height", "building:levels"
_LOOKS = "building:colour", "building:material", "roof:colour", "roof:material"
_TELLING = frozenset((*_HEIGHTS, *_LOOKS, "min_height", "building:min_level", "roof:shape"))

_Key = tuple[int, Bounds]


class Volume(NamedTuple):
    """A whole building, a part of one, or what its parts leave of it. Heights are metres above its base."""

    feature: Feature
    """With the id of the whole building, and the tags that it inherits."""
    site: Geometry
    """The outline of the whole building. All of its volumes have their base on the ground along this."""
    scale: float
    underside: float
    height: float
    overall: float
    """The height of the whole building."""
    is_part: bool = False

    @property
    def top(self) -> float:
        """With as much of its roof as the tags tell."""
        tags = self.feature.tags
        return self.height + (0.0 if includes_roof(tags) else roof_rise(tags) or 0.0)


def volumes_in(
    index: Queryable, bounds: Bounds, outlines: Sequence[Feature], smallest: float = 0.0
) -> list[Volume]:
    """Return the volumes that reach into some bounds, each the same whatever those are.

    Args:
        outlines: The buildings in the bounds. Their parts are looked up in the index.
        smallest: The size in map units under which buildings were left out of them.
    """
    groups = _groups(index, bounds, outlines)
    taken = {_key(member) for outline, parts in groups for member in (outline, *parts)}
    ids = {number for number, _ in taken}
    plain = [x for x in outlines if x.id not in ids or _key(x) not in taken]
    boxes = shapely.bounds([x.shape for x in plain]).reshape(-1, 4)
    areas = shapely.area([x.shape for x in plain]).tolist()
    assembled = (volume for group in groups for volume in _assemble(*group))
    return [
        *map(_volume, plain, map(ground_scale, boxes[:, 1].tolist()), areas),
        *(x for x in assembled if _touches(x.feature, bounds) and _shows(x, smallest)),
    ]


def _key(feature: Feature) -> _Key:
    """A way and a relation may have the same id."""
    return feature.id, feature.shape.bounds


def _touches(feature: Feature, bounds: Bounds) -> bool:
    west, south, east, north = feature.shape.bounds
    return bool(west <= bounds[2] and south <= bounds[3] and east >= bounds[0] and north >= bounds[1])


def _shows(volume: Volume, smallest: float) -> bool:
    is_large = volume.site.area >= smallest**2 and volume.feature.size >= _SMALLEST_PART * smallest
    return is_large or volume.top >= _SKYLINE


def _around(bounds: Bounds, features: Sequence[Feature]) -> Bounds:
    west, south, east, north = shapely.total_bounds([shapely.box(*bounds), *(x.shape for x in features)])
    return west, south, east, north


def _groups(
    index: Queryable, bounds: Bounds, outlines: Sequence[Feature]
) -> list[tuple[Feature, list[Feature]]]:
    """Each outline that has parts, with all of them. A part without an outline is its own."""
    reach, is_tiled = _around(bounds, outlines), any(x.clip for x in outlines)
    pairs = _parts_and_outlines(index, reach, is_tiled)
    # A part may jut into the bounds from an outline that lies beyond them.
    wider = _around(reach, [outline for part, outline in pairs if _touches(part, bounds)])
    groups: dict[_Key, tuple[Feature, list[Feature]]] = {}
    for part, outline in pairs if wider == reach else _parts_and_outlines(index, wider, is_tiled):
        groups.setdefault(_key(outline), (outline, []))[1].append(part)
    return [
        (outline, parts)
        for outline, parts in groups.values()
        if any(_touches(x, bounds) for x in (outline, *parts))
    ]


def _parts_and_outlines(index: Queryable, bounds: Bounds, is_tiled: bool) -> list[tuple[Feature, Feature]]:
    if parts := index.query(FeatureKind.BUILDING_PART, bounds):
        outlines = index.query(FeatureKind.BUILDING, _around(parts[0].shape.bounds, parts))
        # A way may be tagged as both. It is then its own outline only if it lies in no other.
        fits = sorted(
            (
                _key(parts[part]) != _key(outlines[outline]),
                round(share, 1),
                -outlines[outline].size,
                part,
                outline,
            )
            for part, outline, share in _overlaps(parts, outlines, _MOSTLY)
        )
        best = {part: outlines[outline] for *_, part, outline in fits}
        pairs = [(part, best.get(number, part)) for number, part in enumerate(parts)]
    else:
        pairs = []
    if is_tiled:
        with_parts = {outline.id for _, outline in pairs if outline.kind == FeatureKind.BUILDING}
        nested = _nested([x for x in index.query(FeatureKind.BUILDING, bounds) if x.clip])
        pairs += [(part, outline) for part, outline in nested if part.id not in with_parts]
    return pairs


def _nested(buildings: list[Feature]) -> list[tuple[Feature, Feature]]:
    """OpenMapTiles lists parts as buildings, so one that lies within another is taken for its part."""

    def rank(number: int) -> tuple[float, ...]:
        building = buildings[number]
        return (
            round(building.size, 1),
            -underside(building.tags),
            tagged_height(building.tags) or 0.0,
            building.id,
        )

    fits = [(rank(outer), inner, outer) for inner, outer, _ in _overlaps(buildings, buildings, _NESTED)]
    best = {inner: outer for outer_rank, inner, outer in sorted(fits) if outer_rank > rank(inner)}
    return [(buildings[inner], buildings[best[inner]]) for inner in sorted(best) if best[inner] not in best]


def _overlaps(inner: list[Feature], outer: list[Feature], least: float) -> list[tuple[int, int, float]]:
    """The numbers of each pair of which the first has at least some share in the second, and that share."""
    small, large = (np.array([x.shape for x in features], object) for features in (inner, outer))
    pairs = shapely.STRtree(large).query(shapely.point_on_surface(small), "intersects")
    i, j = pairs[:, pairs[0] != pairs[1]] if inner is outer else pairs
    shares = shapely.area(shapely.intersection(small[i], large[j])) / shapely.area(small[i])
    return [row for row in zip(i.tolist(), j.tolist(), shares.tolist(), strict=True) if row[2] >= least]


def _volume(feature: Feature, scale: float, area: float) -> Volume:
    height, lift = building_height(feature.tags, area * scale**2), underside(feature.tags)
    return Volume(feature, feature.shape, scale, lift * (lift < height), height, height)


def _assemble(outline: Feature, parts: list[Feature]) -> list[Volume]:
    scale, site = ground_scale(outline.shape.bounds[1]), outline.shape
    if outline.kind == FeatureKind.BUILDING_PART:
        return [_part(outline, _volume(outline._replace(tags={}), scale, site.area))]
    parts = [part for part in parts if _is_telling(part.tags)]
    if all(_key(part) == _key(outline) and part.tags == outline.tags for part in parts):
        return [_volume(outline, scale, site.area)]
    is_covered = shapely.union_all([x.shape for x in parts]).intersection(site).area > _COVERED * site.area
    lowest = min(underside(part.tags) for part in parts)
    is_replaced = is_covered and lowest <= underside(outline.tags)
    tags = outline.tags if is_replaced else _tags_of_rest(outline, parts, scale, lowest * is_covered)
    rest = _volume(outline._replace(tags=tags), scale, site.area)
    volumes = [_part(part, rest) for part in parts]
    # What is only taken for an outline may be a part too, such as a podium.
    if not is_replaced or (parts[0].kind == FeatureKind.BUILDING and includes_roof(tags)):
        volumes += _what_is_left(rest, volumes)
    overall = max(volume.height for volume in volumes)
    return [_standing_proud(volume, volumes)._replace(overall=overall) for volume in volumes]


def _is_telling(tags: Tags) -> bool:
    """A part that says nothing of itself is just more of its outline."""
    return not _TELLING.isdisjoint(tags) or tags.get("building:part") == "roof"


def _tags_of_rest(outline: Feature, parts: list[Feature], scale: float, lid: float) -> Tags:
    """`lid` is the underside of parts that cover it all from above, or zero."""
    if lid:
        return {**outline.tags, "height": f"{lid:.2f}", "roof:shape": "flat"}
    if not includes_roof(outline.tags):
        return outline.tags
    height = tagged_height(outline.tags) or 0.0
    highest = [x for x in parts if abs((tagged_height(x.tags) or -STOREY) - height) < STOREY / 2]
    if not highest:
        return outline.tags
    if (lift := min(underside(part.tags) for part in highest)) > _CROWNING * height:
        return {**outline.tags, "height": f"{lift:.2f}", "roof:shape": "flat"}
    tags = {key: value for key, value in outline.tags.items() if key != "height"}
    is_tower = not lift and height > _TOWERING * building_height(tags, outline.shape.area * scale**2)
    return tags if is_tower and 2 * sum(x.shape.area for x in highest) < outline.shape.area else outline.tags


def _part(part: Feature, whole: Volume) -> Volume:
    """Without a height of its own, it has the building's, and its roof's shape too."""
    keys = (
        "building",
        "historic",
        "castle_type",
        *_LOOKS,
        *(() if tagged_height(part.tags) else (*_HEIGHTS, "roof:shape")),
    )
    inherited = {key: whole.feature.tags[key] for key in keys if key in whole.feature.tags}
    # A vector tile calls each building `yes`.
    own = {key: value for key, value in part.tags.items() if (key, value) != ("building", "yes")}
    kind = part.tags.get("building:part", "yes")
    tags = {"building": "yes", **inherited, **own, **({} if kind == "yes" else {"building": kind})}
    height, lift = building_height(tags, whole.site.area * whole.scale**2), underside(tags)
    if height <= lift:
        height = lift + (roof_rise(tags) or STOREY)
        tags["height"] = f"{height:.2f}"
    feature = part._replace(id=whole.feature.id, tags=tags)
    return Volume(feature, whole.site, whole.scale, lift, height, height, is_part=True)


def _what_is_left(rest: Volume, parts: list[Volume]) -> list[Volume]:
    """It stays under the parts that stand on top of it."""
    beside = [
        x for x in parts if x.underside < max(rest.height - STOREY / 2, 0.1) and x.height > rest.underside
    ]
    left = rest.site.difference(shapely.union_all([x.feature.shape for x in beside])) if beside else rest.site
    margin = _SLIVER / 2 / rest.scale
    opened = left.buffer(-margin, join_style="mitre").buffer(margin, join_style="mitre").intersection(left)
    pieces = polygons_of(opened)
    shape = area_of(pieces[shapely.area(pieces) > (4 * margin) ** 2])
    is_whole = len(beside) == len(parts)
    return (
        []
        if shape.is_empty
        else [rest._replace(feature=rest.feature._replace(shape=shape), is_part=not is_whole)]
    )


def _standing_proud(volume: Volume, volumes: list[Volume]) -> Volume:
    shape = volume.feature.shape
    level = np.array(
        [x.feature.shape for x in volumes if x.underside < volume.height and x.height > volume.underside]
    )
    larger = level[shapely.area(level) > shape.area]
    if not (count := int(shapely.intersects(larger, shape.point_on_surface()).sum())):
        return volume
    grown = shape.buffer(min(count, 3) * _PROUD / volume.scale, join_style="mitre", mitre_limit=2)
    return volume._replace(feature=volume.feature._replace(shape=grown))
