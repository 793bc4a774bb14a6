"""The mesh tile: everything that the page draws of one tile."""

import io
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import compress
from typing import TypeVar

import mercantile
import numpy as np
import shapely
from PIL import Image

from earth_view.tiles.content import BUILDING_ZOOM, TileContent, content_of
from earth_view.tiles.products.glb import TileGlb
from earth_view.tiles.products.lights import light_parts
from earth_view.tiles.sources import Sources
from terrain.arrays import Floats, Geometry, lattice
from terrain.geodesy.mercator import TileGrid
from terrain.layout import CELLS, TUNNEL
from terrain.roads.railways import RailTrack
from terrain.roads.road import Road
from terrain.scenery.aqueducts import trough_part
from terrain.scenery.barriers import barrier_parts
from terrain.scenery.bay_lines import bay_line_part
from terrain.scenery.buildings import building_part, column_part
from terrain.scenery.cover import Canvas, snow_line
from terrain.scenery.footways import footway_parts, paths_on_land
from terrain.scenery.ground_parts import ground_parts
from terrain.scenery.junction_paint import junction_paint_part
from terrain.scenery.kerbs import kerb_part
from terrain.scenery.markings import marking_part
from terrain.scenery.parts import Part, merge
from terrain.scenery.structures import structure_parts
from terrain.scenery.thresholds import threshold_part
from terrain.scenery.tracks import track_parts
from terrain.shapes import contains
from terrain.sources.osm.features import Feature, FeatureKind

Thing = TypeVar("Thing")

# In pixels. From afar, the masks show only the soft patches of towns and forests.
_SOFT_MASKS = 256


def mesh_glb(sources: Sources, tile: mercantile.Tile) -> bytes:
    content = content_of(sources, tile)
    grid = content.grid
    covers = content.features(FeatureKind.COVER, grid.cell / 4)
    if grid.is_finest:
        roads = [profile.road for profile in content.profiles]
    else:
        roads = content.sources.profiles.roads(grid.padded(grid.cell), grid.cell / 2)
    groups: dict[str, list[Part]] = defaultdict(list)
    for name, own in _named_parts(content, roads, covers):
        groups[name] += own
    parts = {name: merge(own) for name, own in groups.items()}

    glb = TileGlb(grid)
    extras = {"geometricError": 0.0}
    if len(parts["terrain"].corners):
        heights, spacing = _height_lattice(content)
        canvas = _canvas(content, heights[1:-1, 1:-1], covers, roads)
        masks = canvas.masks()
        if masks.getcolors(1):
            masks = masks.resize((1, 1))
        elif tile.z <= BUILDING_ZOOM:
            masks = masks.reduce(masks.width // _SOFT_MASKS)
        glb.add_images(*map(_jpeg, (canvas.colours(), _relief(heights, spacing), masks)))
        error = _geometric_error(heights[1:-1, 1:-1])
        extras = {"geometricError": round(error, 2), "snowLine": round(snow_line(grid))}
    if grid.is_finest and (boats := len(content.landmarks.boats[0])):
        extras["mooredBoats"] = boats
    for name, part in parts.items():
        glb.add(name, part)
    return glb.to_bytes(extras)


def blank(tile: mercantile.Tile) -> bytes:
    return TileGlb(TileGrid(tile)).to_bytes({"geometricError": 0.0})


def _named_parts(
    content: TileContent, roads: list[Road], covers: list[Feature]
) -> Iterator[tuple[str, Iterable[Part]]]:
    """All that is drawn, by the part of the tile that it goes into. A name may come several times."""
    grid = content.grid
    yield from _each(ground_parts(content.surface, [body.shape for body in content.bodies]))
    yield "structures", _structures(content)
    if grid.is_finest:
        yield "markings", _markings(content)
        yield "furniture", content.furniture.parts()
    yield "lights", light_parts(content, roads, covers)
    yield from _each(track_parts(grid, content.tracks, content.drawn_at))
    yield from _each(footway_parts(grid, content.footways))
    yield from content.landmarks.parts().items()


def _each(parts: dict[str, Part]) -> Iterator[tuple[str, list[Part]]]:
    return ((name, [part]) for name, part in parts.items())


def _structures(content: TileContent) -> Iterator[Part]:
    grid = content.grid
    yield from structure_parts(content.surface, content.ways)
    if grid.tile.z >= BUILDING_ZOOM:
        yield trough_part(content.surface)
        if own := _standing_in(content, content.buildings, [b.feature.shape for b in content.buildings]):
            yield building_part(own, grid, lambda points: content.land_at(points)[1])
        yield column_part(_standing_in(content, content.columns, [c.shape for c in content.columns]))
    fences = [(content.barriers, content.barrier_lines)] if content.barrier_lines else []
    for pieces, features in (*fences, content.gates):
        yield from barrier_parts(pieces.only(grid.holds(pieces.ends.mean(axis=1))), features, grid.scale)


def _markings(content: TileContent) -> Iterator[Part]:
    grid, profiles, heights = content.grid, content.profiles, content.drawn_heights
    yield bay_line_part(content.parking, grid.scale, content.land_at)
    if profiles:
        rules = content.sources.rules.near(grid)
        yield marking_part(grid, profiles, heights, [x.at for x in rules.crossings])
        yield junction_paint_part(grid, rules, profiles, heights)
        yield threshold_part(grid, profiles, content.sources.profiles.roads, heights)
        if content.footprints:
            yield kerb_part(content.surface, content.town, content.land_at, heights)


def _open_tracks(content: TileContent) -> list[Road]:
    tracks = map(RailTrack, content.features(FeatureKind.RAIL, content.grid.cell / 2))
    return [track for track in tracks if track.surface != TUNNEL]


def _standing_in(content: TileContent, things: list[Thing], shapes: list[Geometry]) -> list[Thing]:
    """Each belongs to the one tile that holds its middle."""
    middles = shapely.bounds(shapes).reshape(-1, 2, 2).mean(axis=1)
    is_own = content.grid.holds(middles) & contains(content.sources.dem.footprint, middles)
    return list(compress(things, is_own))


def _height_lattice(content: TileContent) -> tuple[Floats, float]:
    """Land heights finer than the mesh, one step beyond each edge, and the step in metres."""
    grid = content.grid
    per_cell = 4 if content.sources.dem.pixel_size < grid.cell / 2 else 2
    steps = np.arange(-1, CELLS * per_cell + 2) / per_cell
    heights = content.surface.relief.land(grid.from_cells(lattice(steps, steps)), grid.cell / per_cell)
    return heights.reshape(len(steps), len(steps)), grid.cell * grid.scale / per_cell


def _geometric_error(heights: Floats) -> float:
    """Metres by which the land's detail departs from the cells' straight sides, outliers aside."""
    half = (len(heights) - 1) // CELLS // 2
    samples = heights[::half, ::half]
    misses = np.abs(samples[1::2, 1::2] - (samples[:-1:2, :-1:2] + samples[2::2, 2::2]) / 2)
    return float(np.percentile(misses, 99))


def _relief(heights: Floats, spacing: float) -> Image.Image:
    """The east and south parts of the land's normal as red and green, and how hollow it is as blue."""
    west, east, north, south = heights[1:-1, :-2], heights[1:-1, 2:], heights[:-2, 1:-1], heights[2:, 1:-1]
    length = np.sqrt((west - east) ** 2 + (north - south) ** 2 + 4 * spacing**2)
    hollow = np.tanh((west + east + north + south - 4 * heights[1:-1, 1:-1]) / spacing)
    channels = np.stack([(west - east) / length, (north - south) / length, hollow], axis=-1)
    return Image.fromarray(np.rint(channels * 127 + 128).astype(np.uint8))


def _canvas(content: TileContent, heights: Floats, covers: list[Feature], roads: list[Road]) -> Canvas:
    grid, has_buildings = content.grid, content.grid.tile.z >= BUILDING_ZOOM
    canvas = Canvas(grid, 512 if roads or content.paths else 256, heights)
    canvas.paint_covers(covers)
    canvas.paint_shores([body.shape for body in content.bodies if not body.is_minor])
    if not has_buildings:
        canvas.guess_town(roads)
    elif content.surrounding_footprints:
        canvas.paint_town(content.town, content.surrounding_footprints, roads)
    canvas.paint_quays(content.landmarks.quays())
    canvas.paint_paths(paths_on_land(content.paths, content.surface.footbridges, grid.scale))
    if not grid.is_finest:
        canvas.paint_railways(_open_tracks(content))
        waters = content.features(FeatureKind.WATER, grid.cell / 8)
        canvas.paint_from_afar(
            [pond for pond in waters if pond.shape.area < (grid.cell / 2) ** 2],
            content.features(FeatureKind.WATERWAY, grid.cell / 2),
            content.features(FeatureKind.PAVING, grid.cell / 8),
            roads,
            None if has_buildings else content.footprints,
        )
    return canvas


def _jpeg(image: Image.Image) -> bytes:
    stream = io.BytesIO()
    image.save(stream, "JPEG", quality=86, subsampling=0, optimize=True)
    return stream.getvalue()
