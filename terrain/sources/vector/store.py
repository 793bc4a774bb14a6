"""The features of a vector tile set, tile by tile, and joined again where the tiles cut them."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import count, islice
from operator import eq

import numpy as np
import shapely

from terrain.arrays import Bounds
from terrain.errors import SourceError, UnavailableError
from terrain.layout import PHYSICS_ZOOM
from terrain.roads.overpasses import lengthened_structures
from terrain.roads.railways import way_of
from terrain.shapes import area_of
from terrain.sources.omissions import listed
from terrain.sources.osm.courses import join_courses
from terrain.sources.osm.features import Feature, FeatureKind, sizes_of
from terrain.sources.remote.archives import Address
from terrain.sources.remote.fetch import Fetcher
from terrain.sources.remote.tilesets import TileSet
from terrain.sources.vector.decoding import LAST_NUMBER, DecodedTile, address_of, feature_id, parse_tile
from terrain.sources.vector.noding import join_at_edges, with_building_passages, with_nodes
from terrain.sources.vector.roundabouts import with_roundabouts
from terrain.sources.vector.schemas import KNOWN_LAYERS

_CACHED_TILES = 48
_CACHED_LAYERS = 320
_CACHED_WHOLES = 20_000
# An area is followed through at most this many tiles.
_MOST_TILES = 32
_SAMPLED_TILES = 200


def check_schema(tiles: TileSet, fetcher: Fetcher) -> None:
    """Refuse a set of another schema, which would be an empty map. One that lists no layers is sampled."""
    layers = set(tiles.layers)
    if not layers:
        archive, first = tiles.open(fetcher), tiles.first_address()
        # A tile that cannot be had or read now gets its own message when it is needed.
        with suppress(UnavailableError, ValueError):
            for address in list(islice(archive.addresses(), _SAMPLED_TILES)) or [first]:
                layers |= {x.name for x in parse_tile(archive.get(address, parse_tile) or b"").layers}
                if layers & KNOWN_LAYERS:
                    return
    if layers and layers.isdisjoint(KNOWN_LAYERS):
        raise SourceError(
            f"{tiles.name} is not in the OpenMapTiles, Shortbread or Protomaps schema:"
            f" its layers are {listed(sorted(layers))}"
        )


class TileLayer:
    """One kind of feature in one tile."""

    def __init__(self, features: list[Feature]) -> None:
        self.features = features
        self._boxes = shapely.bounds([feature.shape for feature in features]).reshape(-1, 4).T.copy()
        self._sizes = sizes_of(features)

    def query(self, kind: FeatureKind, bounds: Bounds, min_size: float = 0.0) -> list[Feature]:
        west, south, east, north = self._boxes
        touches = (east >= bounds[0]) & (north >= bounds[1]) & (west <= bounds[2]) & (south <= bounds[3])
        return [self.features[i] for i in np.flatnonzero(touches & (self._sizes >= min_size)).tolist()]


class VectorStore:
    def __init__(self, tiles: TileSet, fetcher: Fetcher) -> None:
        self.tiles = tiles
        self.area = tiles.area
        self._archive = tiles.open(fetcher)
        self._tile = lru_cache(_CACHED_TILES)(self._read_tile)
        self._noded_roads = lru_cache(_CACHED_TILES)(self._node_roads)
        self._noded_rails = lru_cache(_CACHED_TILES)(self._node_rails)
        self._wholes: dict[tuple[FeatureKind, int], Feature | None] = {}
        self.layer = lru_cache(_CACHED_LAYERS)(self._make_layer)

    def all_joined(self, pieces: list[Feature]) -> list[Feature]:
        """The whole of each area, or else the piece itself. Few lie against an edge of their tile."""
        boxes = shapely.bounds([piece.shape for piece in pieces]).reshape(-1, 4).tolist()
        return [
            (self.joined(piece) or piece) if any(map(eq, box, piece.clip or ())) else piece
            for piece, box in zip(pieces, boxes, strict=True)
        ]

    def joined(self, piece: Feature) -> Feature | None:
        """The whole of an area, which is the same from each of its pieces, or None if it is too large."""
        if not _cut_sides(piece):
            return piece
        if (piece.kind, piece.id) not in self._wholes:
            if len(self._wholes) > _CACHED_WHOLES:
                self._wholes.clear()
            pieces, pending, tiles = {piece.id: piece}, [piece], {piece.clip}
            while pending and len(tiles) <= _MOST_TILES:
                found = {
                    other.id: other for other in self._continuations(pending.pop(0)) if other.id not in pieces
                }
                pieces |= found
                pending += found.values()
                tiles |= {other.clip for other in found.values()}
            whole = None
            if len(tiles) <= _MOST_TILES:
                shape = area_of(shapely.union_all([pieces[number].shape for number in sorted(pieces)]))
                whole = pieces[min(pieces)]._replace(shape=shape)
            self._wholes |= dict.fromkeys(((piece.kind, number) for number in pieces), whole)
        return self._wholes[piece.kind, piece.id]

    def _continuations(self, piece: Feature) -> Iterator[Feature]:
        """Houses in a row touch across an edge only by rounding, so most of the contact must be shared."""
        z, x, y = address_of(piece.id) or (0, 0, 0)
        for (east, south), edge in _cut_sides(piece):
            own = piece.shape.intersection(edge)
            for other in self.layer((z, x + east, y + south), piece.kind).query(piece.kind, own.bounds):
                if {**other.tags, "name": ""} == {**piece.tags, "name": ""}:
                    theirs = other.shape.intersection(edge)
                    if own.intersection(theirs).length > min(own.length, theirs.length) / 2:
                        yield other

    def _read_tile(self, address: Address) -> DecodedTile:
        z, x, y = address
        with self.tiles.reading(address):
            data = self._archive.get((z, x % 2**z, y), parse_tile) if 0 <= y < 2**z else None
            return DecodedTile(address, data)

    def _make_layer(self, address: Address, kind: FeatureKind) -> TileLayer:
        if kind == FeatureKind.ROAD:
            return TileLayer(self._roads(address))
        if kind in (FeatureKind.WATERWAY, FeatureKind.COURSE):
            return TileLayer([feature for feature in self._waterways(address) if feature.kind == kind])
        if kind == FeatureKind.RAIL:
            return TileLayer(self._rails(address))
        if kind in (FeatureKind.PATH, FeatureKind.UNDERPASS):
            return TileLayer(self._lines(address, kind))
        return TileLayer(self._features(address, kind))

    def _features(self, address: Address, kind: FeatureKind) -> list[Feature]:
        with self.tiles.reading(address):
            return self._tile(address).features(kind)

    def _lines(self, address: Address, kind: FeatureKind) -> list[Feature]:
        (z, x, y), tile = address, self._tile(address)
        lines = self._features(address, kind)
        neighbours = [f for at in ((z, x - 1, y), (z, x, y - 1)) if lines for f in self._features(at, kind)]
        return join_at_edges(lines, neighbours, tile.bounds)

    def _roads(self, address: Address) -> list[Feature]:
        if address[0] < min(self.tiles.zooms[-1], PHYSICS_ZOOM):
            # These are only painted, and need no junctions.
            return [road._replace(nodes=(road.id,)) for road in self._features(address, FeatureKind.ROAD)]
        (z, x, y), numbers = address, count(LAST_NUMBER, -1)
        roads = with_roundabouts(
            self._noded_roads(address),
            self._tile(address).bounds,
            lambda east, south: self._noded_roads((z, x + east, y + south)),
            lambda: feature_id(address, next(numbers)),
        )
        return _lengthened(roads, self._noded_rails(address))

    def _rails(self, address: Address) -> list[Feature]:
        if address[0] < min(self.tiles.zooms[-1], PHYSICS_ZOOM):
            return self._features(address, FeatureKind.RAIL)
        rails = self._noded_rails(address)
        return _lengthened(rails, self._noded_roads(address)) if rails else []

    def _node_roads(self, address: Address) -> list[Feature]:
        roads = with_building_passages(
            self._lines(address, FeatureKind.ROAD), self._features(address, FeatureKind.RAIL)
        )
        return with_nodes(roads, self._tile(address).bounds)

    def _node_rails(self, address: Address) -> list[Feature]:
        return with_nodes(self._lines(address, FeatureKind.RAIL), self._tile(address).bounds)

    def _waterways(self, address: Address) -> Iterator[Feature]:
        clip = self._tile(address).bounds
        for feature in join_courses(with_nodes(self._lines(address, FeatureKind.WATERWAY), clip)):
            if feature.kind == FeatureKind.COURSE:
                yield feature._replace(id=feature_id(address, feature.id), clip=clip)
            else:
                course = feature_id(address, int(feature.tags["course"]))
                yield feature._replace(tags={**feature.tags, "course": str(course)})


class _Layers:
    """The features of one tile that are of several kinds."""

    def __init__(self, features: list[Feature]) -> None:
        self._all = TileLayer(features)

    def query(self, kind: FeatureKind, bounds: Bounds, min_size: float = 0.0) -> list[Feature]:
        return [feature for feature in self._all.query(kind, bounds, min_size) if feature.kind == kind]


def _lengthened(ways: list[Feature], others: list[Feature]) -> list[Feature]:
    """Roads or railways, with their bridges and tunnels made long enough for all that they cross."""
    structures = [way for way in map(way_of, ways) if not way.is_on_ground]
    changes = lengthened_structures(structures, _Layers(ways + others))
    replaced = {old.id for old, _ in changes}
    return [way for way in ways if way.id not in replaced] + [new for _, pieces in changes for new in pieces]


def _cut_sides(piece: Feature) -> list[tuple[tuple[int, int], shapely.LineString]]:
    """The edges of its tile that an area lies against, each with the step to the tile beyond."""
    assert piece.clip
    west, south, east, north = piece.clip
    sides = [
        ((-1, 0), [(west, south), (west, north)]),
        ((0, 1), [(west, south), (east, south)]),
        ((1, 0), [(east, south), (east, north)]),
        ((0, -1), [(west, north), (east, north)]),
    ]
    touches = np.equal(piece.shape.bounds, piece.clip)
    return [
        (step, shapely.LineString(ends))
        for (step, ends), is_cut in zip(sides, touches, strict=True)
        if is_cut
    ]
