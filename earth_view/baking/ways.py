"""What routes need of a block besides its survey: paths, gates, street names and the ferries' tags."""

import gzip
from typing import NamedTuple

import shapely

from earth_view.baking.layout import zipped
from earth_view.tiles.map_queries import Block, MapQueries
from sim.specs import Model
from terrain.sources.osm.features import Feature, FeatureKind


class _StoredFeature(Model):
    kind: FeatureKind
    id: int
    tags: dict[str, str]
    shape: str
    """WKB in hexadecimal, in map units."""


class _StoredWays(Model):
    walkways: list[_StoredFeature]
    gates: list[_StoredFeature]
    names: list[_StoredFeature]
    ferries: list[tuple[_StoredFeature, bool]]


class BakedWays(NamedTuple):
    walkways: list[Feature]
    gates: list[Feature]
    names: list[Feature]
    ferries: list[tuple[Feature, bool]]


def pack_ways(queries: MapQueries, block: Block) -> bytes:
    stored = _StoredWays(
        walkways=[_stored(x) for x in queries.walkways(block)],
        gates=[_stored(x) for x in queries.gates(block)],
        names=[_stored(x) for x in queries.street_names(block)],
        ferries=[(_stored(x), cars) for x, cars in queries.ferry_ways(block)],
    )
    return zipped(stored.model_dump_json())


def unpack_ways(data: bytes) -> BakedWays:
    stored = _StoredWays.model_validate_json(gzip.decompress(data))
    return BakedWays(
        [_feature(x) for x in stored.walkways],
        [_feature(x) for x in stored.gates],
        [_feature(x) for x in stored.names],
        [(_feature(x), cars) for x, cars in stored.ferries],
    )


def _stored(feature: Feature) -> _StoredFeature:
    tags = dict(sorted(feature.tags.items()))
    return _StoredFeature(kind=feature.kind, id=feature.id, tags=tags, shape=feature.shape.wkb_hex)


def _feature(stored: _StoredFeature) -> Feature:
    return Feature(stored.kind, stored.id, stored.tags, shapely.from_wkb(stored.shape))
