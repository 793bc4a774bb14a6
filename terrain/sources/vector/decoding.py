"""One vector tile's features, on the map and cut to the tile's own square."""

from collections.abc import Iterator
from functools import cache, cached_property
from typing import Any

import numpy as np
import shapely
from google.protobuf.message import DecodeError
from mapbox_vector_tile.Mapbox import vector_tile_pb2

from terrain.arrays import Bounds, Geometry, Ints
from terrain.geodesy.mercator import HALF_WORLD, ground_scale
from terrain.roads.access import one_way
from terrain.sources.osm.features import (
    Feature,
    FeatureKind,
    Tags,
    area_kinds,
    line_kinds,
    node_kinds,
    pier_width,
)
from terrain.sources.remote.archives import Address, unzipped
from terrain.sources.vector.geometry import AREA, LINE, POINT, single_shapes
from terrain.sources.vector.one_ways import unmerged
from terrain.sources.vector.schemas import POINT_LAYERS, SEA, STREET_NAME, layers_with, tags_of

# A feature's id is its tile's address and its number there, above any of OpenStreetMap's and exact in JSON.
_NUMBER_BITS, _ROW_BITS, _COLUMN_BITS = 16, 15, 16
_FIRST_ID = 2**52
_DIRECTIONS: dict[str | None, int] = {"forward": 1, "backward": -1}
LAST_NUMBER = 2**_NUMBER_BITS - 1


def parse_tile(data: bytes) -> Any:
    message = vector_tile_pb2.tile()
    try:
        message.ParseFromString(unzipped(data))
    except DecodeError:
        raise ValueError("it is not a whole vector tile") from None
    return message


def feature_id(address: Address, number: int) -> int:
    z, x, y = address
    return _FIRST_ID + ((((z << _COLUMN_BITS) + x + (1 << z) // 2) << _ROW_BITS) + y << _NUMBER_BITS) + number


def address_of(osm_id: int) -> Address | None:
    if osm_id < _FIRST_ID:
        return None
    rest, y = divmod(osm_id - _FIRST_ID >> _NUMBER_BITS, 2**_ROW_BITS)
    z, x = divmod(rest, 2**_COLUMN_BITS)
    return z, x - 2**z // 2, y


class DecodedTile:
    """Its x may lie beyond the antimeridian, and its features then do too."""

    def __init__(self, address: Address, data: bytes | None) -> None:
        self.address = address
        self._layers = {layer.name: layer for layer in parse_tile(data or b"").layers}
        self._decoded: dict[str, list[tuple[FeatureKind, Tags, Geometry]]] = {}
        self._size = 2 * HALF_WORLD / 2 ** address[0]

    @cached_property
    def bounds(self) -> Bounds:
        west, north, east, south = self._to_map(np.array([(0.0, 0.0), (1.0, 1.0)])).ravel().tolist()
        return west, south, east, north

    def features(self, kind: FeatureKind) -> list[Feature]:
        found = [row for name in layers_with(kind) for row in self._layer(name) if row[0] == kind]
        return [
            Feature(kind, feature_id(self.address, number), tags, shape, clip=self.bounds)
            for number, (_, tags, shape) in enumerate(found)
        ]

    def _layer(self, name: str) -> list[tuple[FeatureKind, Tags, Geometry]]:
        if name not in self._decoded:
            self._decoded[name] = list(self._decode(name)) if name in self._layers else []
        return self._decoded[name]

    def _decode(self, name: str) -> Iterator[tuple[FeatureKind, Tags, Geometry]]:
        layer = self._layers[name]
        if not (extent := layer.extent):
            raise ValueError(f"its layer {name} has no extent")
        features, meanings = _meaningful(layer)
        # Planetiler packs buildings that touch into one feature. To repair that whole would fuse them.
        shapes, owners = single_shapes(features)
        for number in np.flatnonzero(shapely.get_dimensions(shapes) == 1).tolist():
            kind, tags = meanings[owners[number]]
            if kind == FeatureKind.PIER:
                metres = self._size / extent * ground_scale(self.bounds[1])
                shapes[number] = shapes[number].buffer(pier_width(tags) / 2 / metres, cap_style="square")
        directions = np.array([_DIRECTIONS.get(one_way(tags), 0) for _, tags in meanings], int)[owners]
        if directions.any():
            # Before the buffer is cut off, since a fork may lie in that.
            shapes, origins = unmerged(shapes, directions)
            owners = owners[origins]
        parts, origins = _clipped(shapes, extent)
        placed = shapely.transform(parts, lambda points: self._to_map(points / extent))
        return ((*meanings[owner], part) for owner, part in zip(owners[origins], placed, strict=True))

    def _to_map(self, shares: Any) -> Any:
        """Neighbours get the same bits for a point on their common edge."""
        return ((shares + self.address[1:]) * self._size - HALF_WORLD) * (1.0, -1.0)


def _meaningful(layer: Any) -> tuple[list[Any], list[tuple[FeatureKind, Tags]]]:
    """Its features that are of some kind, and the kind and tags of each."""
    keys, has_points = list(layer.keys), layer.name in POINT_LAYERS
    values = [next((x for _, x in value.ListFields()), None) for value in layer.values]

    @cache
    def meaning(is_area: bool, *pairs: int) -> tuple[FeatureKind | None, Tags]:
        if any(key >= len(keys) for key in pairs[::2]) or any(value >= len(values) for value in pairs[1::2]):
            raise ValueError(f"a feature's tags are not in its layer {layer.name}")
        attributes = {keys[key]: values[value] for key, value in zip(pairs[::2], pairs[1::2], strict=False)}
        tags = tags_of(layer.name, attributes, is_area)
        if tags == SEA:
            return FeatureKind.SEA, tags
        if STREET_NAME in tags:
            return FeatureKind.STREET_NAME, {"name": tags[STREET_NAME]}
        is_area |= tags.get("man_made") == "pier"
        kinds = node_kinds(tags) if has_points else area_kinds(tags) if is_area else line_kinds(tags)
        return next(iter(kinds), None), tags

    features, meanings = [], []
    for feature in layer.features:
        if feature.type in ((POINT,) if has_points else (LINE, AREA)):
            kind, tags = meaning(feature.type == AREA, *feature.tags)
            if kind:
                features.append(feature)
                meanings.append((kind, tags))
    return features, meanings


def _clipped(shapes: Geometry, extent: int) -> tuple[Geometry, Ints]:
    """Single parts without the buffer, in which neighbours overlap, and the shape of each."""
    dimensions, boxes = shapely.get_dimensions(shapes), shapely.bounds(shapes)
    is_area, is_cut = dimensions == 2, (boxes.min(axis=1) < 0) | (boxes.max(axis=1) > extent)
    broken = is_area & ~shapely.is_valid(shapes)
    shapes[broken] = shapely.make_valid(shapes[broken], method="structure", keep_collapsed=False)
    shapes[is_cut & is_area] = shapely.intersection(
        shapes[is_cut & is_area], shapely.box(0, 0, extent, extent)
    )
    # An overlay would split a line where it crosses itself, and might reverse it.
    is_cut &= dimensions == 1
    shapes[is_cut] = shapely.clip_by_rect(shapes[is_cut], 0, 0, extent, extent)
    parts, owners = shapely.get_parts(shapes, return_index=True)
    # A point on an edge belongs to the tile east or south of it.
    corners = shapely.bounds(parts)[:, :2]
    is_held = ((corners >= 0) & (corners < extent)).all(axis=1)
    is_kept = np.where(dimensions[owners] == 0, is_held, shapely.length(parts) > 0)
    is_kept &= shapely.get_dimensions(parts) == dimensions[owners]
    return parts[is_kept], owners[is_kept]
