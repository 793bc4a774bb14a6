"""An image of part of the map, to paint shapes into."""

from collections.abc import Sequence

import numpy as np
import shapely
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw

from terrain.arrays import Bounds, Floats, Geometry

Ink = int | tuple[int, int, int]


class MapImage:
    def __init__(self, image: Image.Image, bounds: Bounds) -> None:
        self.image = image
        self._bounds = bounds
        self.pixel = (bounds[2] - bounds[0]) / image.width
        """In map units."""

    @property
    def corners(self) -> Floats:
        """The north-west and the south-east one."""
        west, south, east, north = self._bounds
        return np.array([(west, north), (east, south)])

    def to_pixels(self, points: Floats) -> Floats:
        """Pixels have their centres at whole numbers."""
        return np.asarray((points - (self._bounds[0], self._bounds[3])) / (self.pixel, -self.pixel) - 0.5)

    def fill(self, shapes: Sequence[Geometry], ink: Ink) -> None:
        pen = ImageDraw.Draw(self.image)
        polygons = self._parts(shapes, shapely.GeometryType.POLYGON)
        has_holes = shapely.get_num_interior_rings(polygons) > 0
        for ring in self._outlines(polygons[~has_holes]):
            pen.polygon(ring.ravel().tolist(), ink)
        for polygon in polygons[has_holes]:
            rings = self._outlines(shapely.get_rings(polygon))
            corner = np.floor(rings[0].min(axis=0)).astype(int)
            mask = Image.new("1", tuple((np.ceil(rings[0].max(axis=0)).astype(int) - corner + 1).tolist()))
            for number, ring in enumerate(rings):
                ImageDraw.Draw(mask).polygon((ring - corner).ravel().tolist(), int(number == 0))
            self.image.paste(ink, tuple(corner.tolist()), mask)

    def stroke(self, lines: Sequence[Geometry], widths: ArrayLike, ink: Ink) -> None:
        """`widths` are in map units, for all or for each. A line is at least a pixel wide."""
        pen, shapes = ImageDraw.Draw(self.image), np.array(lines, object)
        pixels = np.broadcast_to(np.maximum(np.rint(np.divide(widths, self.pixel)), 1), len(shapes))
        for width in np.unique(pixels).astype(int).tolist():
            for line in self._outlines(self._parts(shapes[pixels == width], shapely.GeometryType.LINESTRING)):
                pen.line(line.ravel().tolist(), ink, width)

    def _parts(self, shapes: Geometry, kind: int) -> Geometry:
        """Without what is far off the image."""
        array = np.array(shapes, object)
        west, south, east, north = self._bounds
        margin = 8 * self.pixel
        is_large = shapely.length(array) > 2 * (east - west)
        array[is_large] = shapely.clip_by_rect(
            array[is_large], west - margin, south - margin, east + margin, north + margin
        )
        # Taking parts copies each shape, and most are single.
        is_plain = (shapely.get_type_id(array) == kind).all()
        parts = array if is_plain else shapely.get_parts(shapely.get_parts(array))
        return parts[(shapely.get_type_id(parts) == kind) & ~shapely.is_empty(parts)]

    def _outlines(self, shapes: Geometry) -> list[Floats]:
        points, owners = shapely.get_coordinates(shapes, return_index=True)
        # PIL rounds down.
        return (
            np.split(self.to_pixels(points) + 0.5, np.flatnonzero(np.diff(owners)) + 1) if len(points) else []
        )
