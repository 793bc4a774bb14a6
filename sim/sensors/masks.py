"""Bird's-eye masks about a vehicle, with its heading up."""

import math
from typing import NamedTuple

from sim.autopilots.paths import lens_at
from sim.sensors.levels import Viewpoint, shows_surface, shows_thing, viewpoint_at
from sim.sensors.raster import Pixel, draw_line, fill_triangle
from sim.sensors.routes import Polylines
from sim.sensors.targets import TargetSet, gather
from terrain.arrays import Floats, Ints, Record, Records
from terrain.geodesy.frame import frame_to_cells, most_cells
from terrain.kernels.jit import inlined_kernel, kernel
from terrain.layout import BRIDGE, CELL_BITS, CELLS, TUNNEL, WATER
from terrain.sampling.rays.grid import cell_span
from terrain.sampling.rays.tiles import BUILDING, LANE_LINE, PERSON, VEHICLE, FaceArrays, find_tile, key_at
from terrain.sampling.resident_tiles import NO_TILE

# The canvas has a bit for each channel, in their order. The last is a road on a deck or in a tunnel, which
# hides the water and the buildings.
_ROAD, _LINES, _ROUTE, _BUILDINGS, _WATER, _VEHICLES, _PEOPLE, _LAYER = (1 << bit for bit in range(8))
CHANNEL_COUNT = 7
# In metres.
_ROUTE_WIDTH, _LINE_WIDTH = 2.0, 0.14
# In pixels. A square with this half side always holds the middle of one.
_LEAST_HALF_SIZE = math.sqrt(0.5)


class _PixelAxes(NamedTuple):
    """How level vectors from a vehicle become pixels, if they are in metres and if they are in cells."""

    middle: float
    pixel: float
    sin: float
    cos: float
    by_u: Pixel
    by_v: Pixel


@kernel
def draw_masks(
    plans: FaceArrays,
    fit: Floats,
    targets: TargetSet,
    poses: Records,
    routes: Polylines,
    metres: float,
    canvas: Ints,
    masks: Ints,
) -> None:
    """Fill masks of the shape (poses, pixels, pixels, channels). `canvas` is room for one of bytes."""
    for i in range(len(poses)):
        pose, lens = poses[i], lens_at(fit, poses[i].x, poses[i].z, 1.0)
        pixel, sin, cos = metres / len(canvas), math.sin(pose.heading), math.cos(pose.heading)
        sheet = _PixelAxes(0.0, pixel, sin, cos, (0.0, 0.0), (0.0, 0.0))
        by_u, by_v = _of_metres(sheet, lens.x_by_u, lens.z_by_u), _of_metres(sheet, lens.x_by_v, lens.z_by_v)
        sheet = _PixelAxes(len(canvas) / 2, pixel, sin, cos, by_u, by_v)
        viewpoint = viewpoint_at(plans, lens.u, lens.v, pose.y)
        reach = most_cells(fit, metres / 2 * (abs(sin) + abs(cos)) + pixel)
        bits = canvas.flat
        for number in range(canvas.size):
            bits[number] = 0
        _draw_tiles(canvas, plans, sheet, viewpoint, (lens.u, lens.v), reach)
        _draw_route(canvas, sheet, pose, routes.points[routes.spans[i, 0] : routes.spans[i, 1]])
        for box in targets.near[: gather(targets, pose, metres * math.sqrt(0.5) + pixel)]:
            if (box.what == VEHICLE or box.what == PERSON) and shows_box(plans, fit, viewpoint, pose, box):
                _draw_box(canvas, sheet, pose, box)
        _part_channels(canvas, masks[i])


@kernel
def shows_box(plans: FaceArrays, fit: Floats, viewpoint: Viewpoint, pose: Record, box: Record) -> bool:
    """Whether it is on a level that the masks show."""
    if box.can_fly and not viewpoint.is_in_tunnel:
        return True
    u, v = frame_to_cells(fit, box.x, box.z)
    distance = math.sqrt((box.x - pose.x) ** 2 + (box.z - pose.z) ** 2)
    return shows_thing(plans, viewpoint, (u, v, box.bottom), distance)


@inlined_kernel
def _of_metres(sheet: _PixelAxes, x: float, z: float) -> Pixel:
    right, behind = x * sheet.cos + z * sheet.sin, z * sheet.cos - x * sheet.sin
    return sheet.middle + right / sheet.pixel, sheet.middle + behind / sheet.pixel


@inlined_kernel
def _of_cells(sheet: _PixelAxes, u: float, v: float) -> Pixel:
    by_u, by_v = sheet.by_u, sheet.by_v
    return sheet.middle + by_u[0] * u + by_v[0] * v, sheet.middle + by_u[1] * u + by_v[1] * v


@kernel
def _draw_tiles(
    canvas: Ints, plans: FaceArrays, sheet: _PixelAxes, viewpoint: Viewpoint, middle: Pixel, reach: float
) -> None:
    u, v = middle
    for row in range(math.floor(v - reach) >> CELL_BITS, (math.floor(v + reach) >> CELL_BITS) + 1):
        for column in range(math.floor(u - reach) >> CELL_BITS, (math.floor(u + reach) >> CELL_BITS) + 1):
            slot = find_tile(plans.tiles, key_at(column, row))
            if slot != NO_TILE and plans.tiles[slot].size == CELLS:
                corner, local = (column * CELLS, row * CELLS), (u - column * CELLS, v - row * CELLS)
                _draw_tile(canvas, plans, plans.tiles[slot], sheet, viewpoint, corner, local, reach)


@kernel
def _draw_tile(
    canvas: Ints,
    plans: FaceArrays,
    tile: Record,
    sheet: _PixelAxes,
    viewpoint: Viewpoint,
    corner: tuple[int, int],
    middle: Pixel,
    reach: float,
) -> None:
    (u, v), cells, entries, faces = middle, plans.cells, plans.entries, plans.faces
    (west, east), (north, south) = (
        cell_span(u - reach, u + reach, CELLS),
        cell_span(v - reach, v + reach, CELLS),
    )
    for row in range(north, south):
        for column in range(west, east):
            cell = tile.cells + row * CELLS + column
            for entry in range(tile.entries + cells[cell].start, tile.entries + cells[cell + 1].start):
                face = faces[tile.faces + entries[entry].face]
                # It is in all the cells of its bounds, and is drawn from the first that is visited.
                is_first = column == west or min(face.au, face.bu, face.cu) >= column
                if is_first and (row == north or min(face.av, face.bv, face.cv) >= row):
                    _draw_face(canvas, plans, face, sheet, viewpoint, corner, middle)


@inlined_kernel
def _draw_face(
    canvas: Ints,
    plans: FaceArrays,
    face: Record,
    sheet: _PixelAxes,
    viewpoint: Viewpoint,
    corner: tuple[int, int],
    middle: Pixel,
) -> None:
    u, v = middle
    a, b = _of_cells(sheet, face.au - u, face.av - v), _of_cells(sheet, face.bu - u, face.bv - v)
    c = _of_cells(sheet, face.cu - u, face.cv - v)
    is_before = min(max(a[0], b[0], c[0]), max(a[1], b[1], c[1])) < 0
    if is_before or max(min(a[0], b[0], c[0]), min(a[1], b[1], c[1])) > len(canvas):
        return
    right, behind = (a[0] + b[0] + c[0]) / 3 - sheet.middle, (a[1] + b[1] + c[1]) / 3 - sheet.middle
    distance, height = math.sqrt(right**2 + behind**2) * sheet.pixel, (face.ah + face.bh + face.ch) / 3
    if face.what == LANE_LINE:
        point = corner[0] + (face.au + face.bu) / 2, corner[1] + (face.av + face.bv) / 2, height
        if shows_thing(plans, viewpoint, point, distance):
            draw_line(canvas, a, b, max(_LINE_WIDTH / sheet.pixel, 1.0) / 2, _LINES)
    elif shows_surface(viewpoint, int(face.what), height, distance):
        if face.is_road:
            fill_triangle(canvas, a, b, c, _LAYER if face.what == BRIDGE or face.what == TUNNEL else _ROAD)
        elif face.what == WATER:
            fill_triangle(canvas, a, b, c, _WATER)
        elif face.what == BUILDING and viewpoint.y > face.foot_a and not viewpoint.is_in_tunnel:
            fill_triangle(canvas, a, b, c, _BUILDINGS)


@kernel
def _draw_route(canvas: Ints, sheet: _PixelAxes, pose: Record, points: Floats) -> None:
    for i in range(len(points) - 1):
        a = _of_metres(sheet, points[i, 0] - pose.x, points[i, 2] - pose.z)
        b = _of_metres(sheet, points[i + 1, 0] - pose.x, points[i + 1, 2] - pose.z)
        if i == 0:
            a = _nearest_to_middle(sheet, a, b)
        draw_line(canvas, a, b, max(_ROUTE_WIDTH / sheet.pixel, 1.0) / 2, _ROUTE)


@kernel
def _nearest_to_middle(sheet: _PixelAxes, a: Pixel, b: Pixel) -> Pixel:
    across, down = b[0] - a[0], b[1] - a[1]
    share = ((sheet.middle - a[0]) * across + (sheet.middle - a[1]) * down) / max(across**2 + down**2, 1e-12)
    share = min(max(share, 0.0), 1.0)
    return a[0] + share * across, a[1] + share * down


@kernel
def _draw_box(canvas: Ints, sheet: _PixelAxes, pose: Record, box: Record) -> None:
    least = _LEAST_HALF_SIZE * sheet.pixel
    length, width, x, z = (
        max(box.half_length, least),
        max(box.half_width, least),
        box.x - pose.x,
        box.z - pose.z,
    )
    ahead, right = (length * box.sin, -length * box.cos), (width * box.cos, width * box.sin)
    a = _of_metres(sheet, x + ahead[0] + right[0], z + ahead[1] + right[1])
    b = _of_metres(sheet, x + ahead[0] - right[0], z + ahead[1] - right[1])
    c = _of_metres(sheet, x - ahead[0] - right[0], z - ahead[1] - right[1])
    d = _of_metres(sheet, x - ahead[0] + right[0], z - ahead[1] + right[1])
    bit = _PEOPLE if box.what == PERSON else _VEHICLES
    fill_triangle(canvas, a, b, c, bit)
    fill_triangle(canvas, a, c, d, bit)


@kernel
def _part_channels(canvas: Ints, masks: Ints) -> None:
    pixels, channels = canvas.flat, masks.flat
    for number in range(canvas.size):
        bits = int(pixels[number])
        bits = bits & ~(_WATER | _BUILDINGS) | _ROAD if bits & _LAYER else bits
        for channel in range(CHANNEL_COUNT):
            channels[number * CHANNEL_COUNT + channel] = 255 * (bits >> channel & 1)
