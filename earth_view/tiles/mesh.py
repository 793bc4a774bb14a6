"""The mesh tile: everything that the page draws of one tile."""

import io
from itertools import compress
from typing import TypeVar

import mercantile
import numpy as np
import shapely
from PIL import Image

from earth_view.tiles.content import BUILDING_ZOOM, TileContent, content_of
from earth_view.tiles.glb import TileGlb
from earth_view.tiles.sources import Sources
from terrain.arrays import Floats, Geometry, lattice
from terrain.layout import CELLS, PHYSICS_ZOOM, TUNNEL
from terrain.osm.features import Feature, Kind
from terrain.scenery.barriers import barrier_parts
from terrain.scenery.bay_lines import bay_line_part
from terrain.scenery.buildings import building_part, column_part
from terrain.scenery.cover import Canvas
from terrain.scenery.ground_parts import ground_parts
from terrain.scenery.markings import marking_part
from terrain.scenery.parts import merge
from terrain.scenery.structures import structure_parts
from terrain.scenery.trees import tree_part
from terrain.shapes import contains

Thing = TypeVar("Thing")

_TREE_ZOOM = PHYSICS_ZOOM


def mesh_glb(sources: Sources, tile: mercantile.Tile) -> bytes:
    content = content_of(sources, tile)
    grid, surface = content.grid, content.surface
    waters = [body.shape for body in content.bodies]
    parts = ground_parts(surface, waters)
    structures = [parts["structures"], *structure_parts(surface, content.profiles)]
    if tile.z >= BUILDING_ZOOM:
        if own := _standing_in(content, content.buildings, [b.feature.shape for b in content.buildings]):
            structures.append(building_part(own, grid.scale))
        structures.append(
            column_part(_standing_in(content, content.columns, [c.shape for c in content.columns]))
        )
    if content.barrier_lines:
        own_pieces = content.barriers.only(grid.holds(content.barriers.ends.mean(axis=1)))
        structures += barrier_parts(own_pieces, content.barrier_lines, grid.scale)
    parts["structures"] = merge(structures)
    covers = content.features(Kind.COVER, grid.cell / 4)
    markings = [marking_part(grid, content.profiles, content.drawn_heights)] if content.profiles else []
    if grid.is_finest:
        markings.append(bay_line_part(content.parking, grid.scale, content.land_at))
    parts["markings"] = merge(markings)
    if tile.z >= _TREE_ZOOM and covers:
        obstacles = [*waters, *(road.outline() for road, *_ in content.profiles if road.surface != TUNNEL)]
        obstacles += [f.shape for f in content.footprints] + [
            platform.shape for platform in content.platforms
        ]
        parts["trees"] = tree_part(grid, covers, obstacles, content.drawn_heights)

    glb = TileGlb(grid)
    error = 0.0
    if len(parts["terrain"].corners):
        heights, spacing = _height_lattice(content)
        glb.add_images(_colours(content, heights[1:-1, 1:-1], covers), _normals(heights, spacing))
        error = _geometric_error(heights[1:-1, 1:-1])
    for name, part in parts.items():
        glb.add(name, part)
    return glb.to_bytes({"geometricError": round(error, 2)})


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


def _normals(heights: Floats, spacing: float) -> bytes:
    """The east, south and up parts of the land's normal as red, green and blue."""
    east, south = heights[1:-1, :-2] - heights[1:-1, 2:], heights[:-2, 1:-1] - heights[2:, 1:-1]
    normals = np.stack([east, south, np.full_like(east, 2 * spacing)], axis=-1)
    normals /= np.linalg.norm(normals, axis=-1, keepdims=True)
    return _jpeg(Image.fromarray(np.rint(normals * 127 + 128).astype(np.uint8)))


def _colours(content: TileContent, heights: Floats, covers: list[Feature]) -> bytes:
    grid = content.grid
    roads = [] if grid.is_finest else content.sources.profiles.roads(grid.padded(grid.cell), grid.cell / 2)
    paths = content.paths
    canvas = Canvas(grid, 512 if roads or paths else 256, heights)
    canvas.paint_covers(covers)
    canvas.paint_paths(paths)
    if not grid.is_finest:
        ponds = [
            f for f in content.features(Kind.WATER, grid.cell / 8) if f.shape.area < (grid.cell / 2) ** 2
        ]
        painted = content.footprints if grid.tile.z < BUILDING_ZOOM else []
        canvas.paint_waterways(content.features(Kind.WATERWAY, grid.cell / 2))
        canvas.paint_from_afar(ponds, content.features(Kind.PAVING, grid.cell / 8), roads, painted)
    return _jpeg(canvas.image())


def _jpeg(image: Image.Image) -> bytes:
    stream = io.BytesIO()
    image.save(stream, "JPEG", quality=92, subsampling=0)
    return stream.getvalue()
