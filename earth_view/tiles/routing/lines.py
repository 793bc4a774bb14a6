"""The sheets that need no lanes: for walking, and for a long drive's corridor among the main roads."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import pairwise

import mercantile
import numpy as np
import shapely

from earth_view.tiles.map_queries import BLOCK_ZOOM, EDGE, MapQueries, block_bounds, blocks_in
from earth_view.tiles.routing.driving import FASTEST
from earth_view.tiles.routing.ferries import with_ferries
from earth_view.tiles.routing.naming import with_names
from earth_view.tiles.routing.sheets import Draft, Edge, Edges, Layer, SheetTurn, tiles_at
from terrain.arrays import Floats
from terrain.geodesy.mercator import HALF_WORLD, TileGrid
from terrain.roads.access import Direction, is_open, one_way
from terrain.roads.limits import usual_speed
from terrain.roads.walkways import is_walkable
from terrain.sources.osm.features import Feature, Tags, road_class
from terrain.sources.osm.measures import parse_speed

# In m/s, on the level. Steps are taken at a share of it.
WALKING_SPEED, _ON_STEPS = 1.4, 0.5
# How many times its seconds count, where a walker has no sidewalk or is not meant to be.
_RELUCTANCES = {"trunk": 2.0, "primary": 1.4, "secondary": 1.25, "tertiary": 1.1, "cycleway": 1.1}
# In seconds. Of two ways that are as long, the one with fewer turns is easier to follow.
_CORNER = 3.0
# Vertices closer than this many map units are one node.
_NODE_GRID = 1 / 16
# A way's direction at a junction is taken over this many map units.
_ARM_LENGTH = 12.0
# In metres: how far a ferry may land from a main road.
_MAIN_ROAD_REACH = 3000.0
_MAIN_ZOOM = 11

# Gives a way's arm in one direction, with no points yet, or None if that is closed.
_Rule = Callable[[Feature, Direction], Edge | None]
_NO_POINTS = np.zeros((0, 2))


def _foot_draft(queries: MapQueries, tile: mercantile.Tile) -> Draft:
    def paths(each: mercantile.Tile) -> Draft:
        gates = [x.shape for x in queries.gates((each.x, each.y)) if not is_walkable(x.tags)]
        closed = set(_nodes(shapely.get_coordinates(gates)))
        edges, turns = _joined(queries.walkways((each.x, each.y)), each, _on_foot, closed)
        return with_names(edges, queries), turns

    ferries = (ferry for ferry, _ in queries.ferry_ways((tile.x, tile.y)) if is_walkable(ferry.tags))
    return with_ferries(tile, ferries, paths)


def _on_foot(way: Feature, direction: Direction) -> Edge | None:
    tags = way.tags
    if tags.get("oneway:foot") == ("yes" if direction == "backward" else "-1"):
        return None
    kind = tags.get("highway", "").removesuffix("_link")
    is_meant = _has_sidewalk(tags) or tags.get("foot") in ("yes", "designated")
    speed = WALKING_SPEED * (_ON_STEPS if kind == "steps" else 1.0)
    return Edge(_NO_POINTS, way.id, tags, speed, 1.0 if is_meant else _RELUCTANCES.get(kind, 1.0))


def _has_sidewalk(tags: Tags) -> bool:
    keys = "sidewalk", "sidewalk:left", "sidewalk:right", "sidewalk:both"
    return any(tags.get(key) in ("yes", "left", "right", "both") for key in keys)


def _main_draft(queries: MapQueries, tile: mercantile.Tile) -> Draft:
    def roads(each: mercantile.Tile) -> Draft:
        return _joined(queries.main_roads(TileGrid(each).padded(EDGE)), each, _by_car, set())

    grid = TileGrid(tile)
    near = grid.padded(_MAIN_ROAD_REACH / grid.scale)
    blocks = (x for x in blocks_in(near) if queries.files_area.intersects(shapely.box(*block_bounds(x))))
    ferries = {x.shape: x for block in blocks for x, cars in queries.ferry_ways(block) if cars}
    return with_ferries(tile, ferries.values(), roads, _MAIN_ROAD_REACH)


def _by_car(way: Feature, direction: Direction) -> Edge | None:
    tags, kind = way.tags, road_class(way.tags) or "road"
    if "highway" not in tags or one_way(tags) not in (None, direction) or not is_open(tags, kind, direction):
        return None
    return Edge(
        _NO_POINTS, way.id, tags, min(parse_speed(tags.get("maxspeed")) or usual_speed(kind), FASTEST)
    )


def _joined(ways: Sequence[Feature], tile: mercantile.Tile, rule: _Rule, closed: set[int]) -> Draft:
    """A segment that leaves the tile is an arm by itself, so that no arm depends on junctions beyond it."""
    points, owners = shapely.get_coordinates([way.shape for way in ways], return_index=True)
    nodes, is_inside = _nodes(points), (tiles_at(points, tile.z) == tile[:2]).all(axis=1)
    uses, is_last = Counter(nodes), np.diff(owners, append=-1) != 0
    is_cut = np.array([uses[node] > 1 or node in closed for node in nodes], bool)
    is_cut |= is_last | np.roll(is_last, 1) | ~(is_inside & np.roll(is_inside, 1) & np.roll(is_inside, -1))
    box, edges = shapely.box(*TileGrid(tile).bounds), Edges()
    arriving, leaving = defaultdict(list), defaultdict(list)
    directions: tuple[Direction, Direction] = "forward", "backward"
    blanks = [[rule(way, direction) for direction in directions] for way in ways]
    for first, last in pairwise(np.flatnonzero(is_cut).tolist()):
        line, ends = points[first : last + 1], nodes[first : last + 1]
        if is_last[first] or not (is_inside[first] or is_inside[last] or _crosses(line, box)):
            continue
        names = [f"{ways[owners[first]].id}/{ends[a]}/{ends[b]}" for a, b in ((0, 1), (-1, -2))]
        for blank, step in zip(blanks[owners[first]], (1, -1), strict=True):
            if blank:
                name, back = names[::step]
                edges[name] = blank._replace(points=(own := line[::step]))
                leaving[ends[::step][0]].append((name, _bearing(own.tolist())))
                arriving[ends[::step][-1]].append((name, back, _bearing(own[::-1].tolist())))
    turns = [
        SheetTurn(source, target, angle, penalty=_CORNER * abs(angle) / 90)
        for node in arriving.keys() - closed
        for source, back, behind in arriving[node]
        for target, ahead in leaving[node]
        if target != back
        for angle in [(ahead - behind) % 360 - 180]
    ]
    return edges, turns


def _crosses(segment: Floats, box: shapely.Polygon) -> bool:
    return bool(box.intersects(shapely.linestrings(segment)))


def _nodes(points: Floats) -> list[int]:
    column, row = np.rint((points + 2 * HALF_WORLD) / _NODE_GRID).astype(np.int64).T
    nodes: list[int] = (column << 31 | row).tolist()
    return nodes


def _bearing(line: Sequence[Sequence[float]]) -> float:
    """Degrees anticlockwise from east in which a line sets out."""
    x, y = next((point for point in line if math.dist(point, line[0]) > _ARM_LENGTH), line[-1])
    return math.degrees(math.atan2(y - line[0][1], x - line[0][0]))


# A ferry is faster than a walker, but a search that allowed for that would spread in all directions.
PATHS = Layer(_foot_draft, BLOCK_ZOOM, WALKING_SPEED, 15.0)
# Slower than a motorway, which narrows the search and costs the corridor little.
MAIN_ROADS = Layer(_main_draft, _MAIN_ZOOM, 27.0, math.inf)
