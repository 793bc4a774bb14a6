"""Labels from vector tiles in the OpenMapTiles, Shortbread and Protomaps schemas."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import mapbox_vector_tile
import mercantile
import shapely
from mapbox_vector_tile.Mapbox import vector_tile_pb2

from earth_view.search.kinds import kind_of
from earth_view.search.labels import GROUPS, Label
from terrain.geodesy.mercator import TileGrid, to_degrees
from terrain.sources.remote.fetch import Fetcher
from terrain.sources.remote.tilesets import TileSet
from terrain.sources.vector.decoding import parse_tile

_POINT_LAYERS = ("place", "places", "place_labels", "mountain_peak", "physical_point", "pois")
_WATER_LAYERS = ("water_name", "water_polygons_labels", "water")
_AIRFIELD_LAYER = "aerodrome_label"
# OpenMapTiles has a large lake's name along its centre line.
_LINE_LAYER = "water_name"
# From the most specific to the most general.
_KIND_KEYS = ("kind_detail", "pmap:kind_detail", "class", "kind", "pmap:kind")
_KEYS = frozenset((*_KIND_KEYS, "name", "name:latin", "ele", "elevation", "population", "way_area"))
_TAGS = {
    **{kind: {"place": kind} for kind, group in GROUPS.items() if group in ("settlement", "district")},
    **{kind: {"place": kind} for kind in ("island", "islet")},
    **{kind: {"natural": kind} for kind in ("peak", "volcano", "bay", "strait", "glacier")},
    **{kind: {"natural": "water"} for kind in ("water", "lake", "reservoir", "lagoon")},
    **{kind: {"place": "city"} for kind in ("capital", "state_capital")},
    "aerodrome": {"aeroway": "aerodrome"},
}
# A set that begins at a finer zoom than the one asked for is read through at most this many more.
_MOST_DESCENT = 2
# A lake that a schema shows at a zoom is at least about this share of a tile across.
_LEAST_LAKE = 1 / 32


def vector_labels(tiles: TileSet, fetcher: Fetcher, tile: mercantile.Tile) -> Iterator[Label]:
    """Those of the tile, and maybe others near it."""
    first, last = tiles.zooms[0], tiles.zooms[-1]
    if tile.z < first - _MOST_DESCENT:
        return
    if tile.z > last:
        sources = [mercantile.parent(tile, zoom=last)]
    else:
        sources = mercantile.children(tile, zoom=first) if tile.z < first else [tile]
    # Opened for each call, since an MBTiles file stays with the thread that opened it.
    archive = tiles.open(fetcher)
    for source in sources:
        if not tiles.area.intersects(shapely.box(*TileGrid(source).bounds)):
            continue
        with tiles.reading(address := (source.z, source.x, source.y)):
            layers = parse_tile(archive.get(address, parse_tile) or b"").layers
        for layer in layers:
            if layer.name in (*_POINT_LAYERS, *_WATER_LAYERS, _AIRFIELD_LAYER):
                yield from _labels_in(layer, TileGrid(source))


def _labels_in(layer: Any, grid: TileGrid) -> Iterator[Label]:
    west, _, _, north = grid.bounds
    for feature in _decoded(layer):
        attributes, shape = feature["properties"], shapely.geometry.shape(feature["geometry"])
        tags = _tags_of(layer.name, attributes)
        kind = kind_of(tags, is_way=False)
        if shape.is_empty or not (kind and tags["name"]):
            continue
        point = shape.interpolate(0.5, normalized=True) if shape.length else shapely.get_parts(shape)[0]
        unit = grid.size / layer.extent
        longitude, latitude = to_degrees(shapely.get_coordinates(point)[0] * (unit, -unit) + (west, north))
        span = kind.span
        if kind.label == "lake":
            area = attributes.get("way_area")
            across = math.sqrt(abs(area)) if isinstance(area, int | float) else shape.length * unit
            span = round(grid.scale * (across or _LEAST_LAKE * grid.size))
        position = round(float(latitude), 6), round(float(longitude), 6)
        yield Label(tags["name"], kind.label, *position, kind.prominence, span, kind.elevation)


def _decoded(layer: Any) -> Any:
    """Without outlines and names in a hundred languages, whose decoding would hold up the solvers."""
    wanted = {number for number, key in enumerate(layer.keys) if key in _KEYS}
    forms = (vector_tile_pb2.tile.Point, *[vector_tile_pb2.tile.LineString] * (layer.name == _LINE_LAYER))
    slim = vector_tile_pb2.tile()
    copy = slim.layers.add(name=layer.name, version=layer.version, keys=layer.keys, values=layer.values)
    for feature in layer.features:
        if feature.type in forms:
            pairs = zip(feature.tags[::2], feature.tags[1::2], strict=False)
            tags = [number for pair in pairs if pair[0] in wanted for number in pair]
            copy.features.add(type=feature.type, geometry=feature.geometry, tags=tags)
    decoded = mapbox_vector_tile.decode(slim.SerializeToString(), default_options={"y_coord_down": True})
    return decoded[layer.name]["features"]


def _tags_of(layer: str, attributes: Mapping[str, Any]) -> dict[str, str]:
    kinds = [str(attributes[key]) for key in _KIND_KEYS if attributes.get(key)]
    kind = "aerodrome" if layer == _AIRFIELD_LAYER else next(iter(kinds), "")
    # Protomaps calls each settlement a locality, and gives no detail for the cities of its coarsest zooms.
    if layer == "places" and kinds == ["locality"]:
        kind = "city"
    return {
        **_TAGS.get(kind, {}),
        "name": str(attributes.get("name") or attributes.get("name:latin") or ""),
        "ele": str(attributes.get("ele") or attributes.get("elevation") or ""),
        "population": str(attributes.get("population") or ""),
    }
