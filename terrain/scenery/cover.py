"""The colours of the land, painted into one image for each tile."""

import math
from collections.abc import Sequence

import numpy as np
import shapely
from PIL import Image, ImageDraw

from terrain.arrays import Floats, Geometry, smoothstep
from terrain.layout import CELLS, TUNNEL
from terrain.mercator import TileGrid, to_degrees
from terrain.osm.features import Feature, cover_of, is_in_the_open, waterway_width
from terrain.roads.road import Road
from terrain.scenery.parts import chance
from terrain.shapes import clip_area, polygons_of

Colour = tuple[int, int, int]

_COVERS: dict[str, Sequence[Colour]] = {
    "forest": [(56, 84, 46)],
    "scrub": [(98, 116, 64)],
    "heath": [(126, 120, 80)],
    "grass": [(116, 146, 72), (124, 150, 76), (108, 140, 70)],
    "park": [(104, 146, 72)],
    "farmland": [
        (176, 164, 100),
        (134, 152, 78),
        (156, 160, 88),
        (150, 128, 92),
        (112, 142, 70),
        (188, 172, 112),
    ],
    "wetland": [(98, 120, 84)],
    "sand": [(214, 198, 158)],
    "rock": [(138, 133, 124)],
    "ice": [(232, 238, 244)],
    "residential": [(132, 144, 98)],
    "industrial": [(152, 150, 140)],
}
# Unmapped land, by its height as a share of the snow line's.
_BELTS = {
    0.0: (108, 138, 70),
    0.3: (116, 134, 72),
    0.55: (130, 130, 84),
    0.8: (134, 128, 112),
    0.95: (140, 136, 130),
}
_SNOW = (236, 240, 246)
# The summer snow line in metres, by latitude.
_SNOW_LINE = {0: 4900, 25: 5400, 45: 3000, 62: 1600, 72: 900, 85: 300}
_ASPHALT, _GRAVEL, _PATH, _WATER, _ROOF = (
    (96, 97, 99),
    (150, 138, 116),
    (168, 158, 132),
    (44, 84, 104),
    (164, 132, 114),
)
_SUPERSAMPLING = 2


class Canvas:
    """A tile's colour image. Its pixels' centres lie on a lattice that includes the tile's edges."""

    def __init__(self, grid: TileGrid, size: int, heights: Floats) -> None:
        self._grid = grid
        self._size = size
        self._fine = size * _SUPERSAMPLING
        self._metres_per_pixel = grid.size * grid.scale / self._fine
        wild = Image.fromarray(_wild_colours(heights, abs(to_degrees(grid.centre)[1])))
        self._image = wild.resize((self._fine, self._fine), Image.Resampling.BILINEAR)
        self._pen = ImageDraw.Draw(self._image)

    def paint_covers(self, covers: Sequence[Feature]) -> None:
        """Largest first, since a small area within a large one is the more exact."""
        covers = sorted(covers, key=lambda cover: -cover.shape.area)
        for cover, pick in zip(covers, chance(np.array([cover.id for cover in covers])), strict=True):
            colours = _COVERS[cover_of(cover.tags) or "grass"]
            self._fill(cover.shape, colours[int(pick * len(colours))])

    def paint_paths(self, paths: Sequence[Feature]) -> None:
        for path in paths:
            self._stroke(path.shape, 1.8, _PATH)

    def paint_waterways(self, ways: Sequence[Feature]) -> None:
        for way in ways:
            if is_in_the_open(way.tags) and waterway_width(way.tags) > self._metres_per_pixel / 3:
                self._stroke(way.shape, waterway_width(way.tags), _WATER)

    def paint_from_afar(
        self,
        waters: Sequence[Feature],
        pavings: Sequence[Feature],
        roads: Sequence[Road],
        buildings: Sequence[Feature],
    ) -> None:
        """What finer tiles have as geometry."""
        for features, colour in ((waters, _WATER), (pavings, _ASPHALT), (buildings, _ROOF)):
            for feature in features:
                self._fill(feature.shape, colour)
        for road in roads:
            if road.surface != TUNNEL:
                self._stroke(road.line, 2 * road.half_width, _ASPHALT if road.is_paved else _GRAVEL)

    def image(self) -> Image.Image:
        return self._image.reduce(_SUPERSAMPLING)

    def _pixels(self, line: Geometry) -> list[float]:
        pixels = (
            self._grid.to_cells(shapely.get_coordinates(line)) / CELLS * (self._size - 1) + 0.5
        ) * _SUPERSAMPLING
        return list(pixels.ravel().tolist())

    def _fill(self, shape: Geometry, colour: Colour) -> None:
        is_small = shape.length < 4 * self._grid.size
        for polygon in polygons_of(
            shape if is_small else clip_area(shape, self._grid.padded(self._grid.cell))
        ):
            if not shapely.get_num_interior_rings(polygon):
                self._pen.polygon(self._pixels(polygon), colour)
                continue
            mask = Image.new("1", self._image.size)
            for number, ring in enumerate(shapely.get_rings(polygon)):
                ImageDraw.Draw(mask).polygon(self._pixels(ring), int(number == 0))
            self._image.paste(colour, mask=mask)

    def _stroke(self, line: Geometry, metres: float, colour: Colour) -> None:
        width = max(1, math.floor(metres / self._metres_per_pixel + 0.5))
        self._pen.line(self._pixels(line), colour, width)


def _wild_colours(heights: Floats, latitude: float) -> np.typing.NDArray[np.uint8]:
    share = heights / np.interp(latitude, list(_SNOW_LINE), list(_SNOW_LINE.values()))
    belts = np.stack(
        [np.interp(share, list(_BELTS), channel) for channel in np.transpose(list(_BELTS.values()))], -1
    )
    snow = smoothstep(0.92, 1.05, share)[..., None]
    return np.asarray(belts + (_SNOW - belts) * snow, np.uint8)
