"""The audit of a whole place: its tiles in worker processes, and then its routes."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import mercantile
import numpy as np
import shapely

from benchmarks.audit.driver import Drive, drive
from benchmarks.audit.grades import STEEP, main_stretches
from benchmarks.audit.routes import arm_of, height_at, plan_of, random_routes
from benchmarks.audit.signals import mapped_signals, works
from benchmarks.audit.tiles import Fault, TileAudit, audit_tile, edge_points
from earth_view import Earth
from earth_view.places.place import Place, SourceOptions, find_place
from earth_view.tiles.sources import Sources
from earth_view.tiles.summary import ensure_index, open_sources
from earth_view.tiles.workers import Workers
from terrain.arrays import Floats
from terrain.caching.disk import DiskCache
from terrain.geodesy.mercator import TileGrid, to_degrees
from terrain.layout import PHYSICS_ZOOM
from terrain.roads.graph import Link
from terrain.shapes import contains
from terrain.sources.osm.features import FeatureKind
from terrain.sources.remote.fetch import Fetcher

ROUTE_LENGTH = 2000.0


class Audit(NamedTuple):
    tiles: list[TileAudit]
    faults: list[Fault]
    edge_gap: float
    lake_spreads: dict[int, float]
    drives: list[Drive]
    main_stretches: int
    signals: int


def local_place(folder: Path | None, cache: Path, options: SourceOptions | None = None) -> Place:
    return find_place(folder, Fetcher(DiskCache(cache), offline=True), options or SourceOptions())


def audit_place(
    folder: Path,
    cache: Path,
    *,
    routes: int,
    seed: int = 1,
    with_mesh: bool = True,
    length: float = ROUTE_LENGTH,
) -> Audit:
    sources = open_sources(place := local_place(folder, cache))
    with closing(Workers(place, ensure_index(place))) as workers:
        jobs = [workers.submit(0, audit_tile, tile, with_mesh) for tile in _tiles(sources)]
        tiles = [job.result() for job in jobs]
        links = [x for x in sources.lanes.links(sources.dem.footprint.bounds) if _is_inside(sources, x)]
        heights = _road_heights(tiles)
        stretches = main_stretches(sources.profiles.roads(sources.dem.footprint.bounds), heights)
    lanes = Counter(map(arm_of, links))
    with Earth.open(folder, cache=cache, offline=True) as earth:
        drives = [
            drive(earth, plan_of(route, lanes, length), height_at(route[0], heights))
            for route in random_routes(links, routes, length, seed)
        ]
        signals = mapped_signals(sources)
        dark = [point for point in signals if not works(earth, point)]
    gaps = list(_edge_gaps(tiles))
    faults = [fault for tile in tiles for fault in tile.faults] + [gap for gap in gaps if gap.size > 0.01]
    faults += [Fault(run.outcome, run.point, 1.0) for run in drives if run.outcome != "finished"]
    faults += [Fault("signal", point, 1.0) for point in dark]
    faults += [Fault("steep", row[:2], row[2]) for row in stretches[stretches[:, 2] > STEEP]]
    for run in drives:
        spots = {"touched": run.bumped_at, "backed up": run.reversed_at, "unpaved": run.unpaved_at}
        faults += [Fault(check, point, 1.0) for check, point in spots.items() if point is not None]
    return Audit(
        tiles,
        faults,
        max((gap.size for gap in gaps), default=0.0),
        _lake_spreads(tiles),
        drives,
        len(stretches),
        len(signals),
    )


def _tiles(sources: Sources) -> list[mercantile.Tile]:
    """Those with a road or mapped water, in an order that keeps neighbours together."""
    found = set()
    for kind in (FeatureKind.ROAD, FeatureKind.WATER):
        for feature in sources.index.query(kind, sources.dem.footprint.bounds):
            shape = feature.shape.intersection(sources.dem.footprint)
            corners = [] if shape.is_empty else to_degrees(np.reshape(shape.bounds, (2, 2))).ravel().tolist()
            for tile in mercantile.tiles(*corners, PHYSICS_ZOOM) if corners else ():
                if tile not in found and shape.intersects(shapely.box(*TileGrid(tile).bounds)):
                    found.add(tile)
    return sorted(found, key=mercantile.quadkey)


def _is_inside(sources: Sources, link: Link) -> bool:
    return bool(contains(sources.dem.footprint, link.points).all())


def _road_heights(tiles: Sequence[TileAudit]) -> dict[tuple[int, int], Floats]:
    heights: dict[tuple[int, int], Floats] = {}
    for tile in tiles:
        heights |= {key: np.fmax(own, heights.get(key, np.nan)) for key, own in tile.road_heights.items()}
    return heights


def _edge_gaps(tiles: Sequence[TileAudit]) -> Iterator[Fault]:
    """The widest gap along each edge that two of the tiles share."""
    at = {(audit.tile.x, audit.tile.y): audit for audit in tiles}
    for (x, y), audit in at.items():
        for neighbour, side in (((x + 1, y), 1), ((x, y + 1), 3)):
            if neighbour in at:
                gaps = np.nan_to_num(np.abs(audit.edges[side] - at[neighbour].edges[side - 1])).max(axis=0)
                yield Fault("edge", edge_points(audit.tile)[side, gaps.argmax()], float(gaps.max()))


def _lake_spreads(tiles: Sequence[TileAudit]) -> dict[int, float]:
    levels: dict[int, list[float]] = defaultdict(list)
    for tile in tiles:
        for lake, ends in tile.lakes.items():
            levels[lake] += ends
    return {lake: float(np.ptp(values)) for lake, values in levels.items()}
