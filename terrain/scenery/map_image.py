"""An image of part of the map, to paint shapes into."""

from collections.abc import Sequence

import numpy as np
import shapely
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw

from terrain.arrays import Bounds, Floats, Geometry, Ints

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
        self.fill_each(shapes, [ink] * len(shapes))

    def fill_each(self, shapes: Sequence[Geometry], inks: Sequence[Ink]) -> None:
        """With an ink for each, one over another."""
        pen = ImageDraw.Draw(self.image)
        polygons, owners = self._parts(shapes, shapely.GeometryType.POLYGON)
        has_holes = shapely.get_num_interior_rings(polygons) > 0
        plain = iter(self._outlines(polygons[~has_holes]))
        for polygon, owner, is_holed in zip(polygons, owners.tolist(), has_holes.tolist(), strict=True):
            if not is_holed:
                pen.polygon(next(plain).ravel().tolist(), inks[owner])
                continue
            rings = self._outlines(shapely.get_rings(polygon))
            corner = np.floor(rings[0].min(axis=0)).astype(int)
            mask = Image.new("1", tuple((np.ceil(rings[0].max(axis=0)).astype(int) - corner + 1).tolist()))
            for number, ring in enumerate(rings):
                ImageDraw.Draw(mask).polygon((ring - corner).ravel().tolist(), int(number == 0))
            self.image.paste(inks[owner], tuple(corner.tolist()), mask)

    def stroke(self, lines: Sequence[Geometry], widths: ArrayLike, ink: Ink) -> None:
        """`widths` are in map units, for all or for each. A line is at least a pixel wide."""
        pen, shapes = ImageDraw.Draw(self.image), np.array(lines, object)
        pixels = np.broadcast_to(np.maximum(np.rint(np.divide(widths, self.pixel)), 1), len(shapes))
        for width in np.unique(pixels).astype(int).tolist():
            own, _ = self._parts(shapes[pixels == width], shapely.GeometryType.LINESTRING)
            for line in self._outlines(own):
                pen.line(line.ravel().tolist(), ink, width)

    def _parts(self, shapes: Geometry, kind: int) -> tuple[Geometry, Ints]:
        """Without what is far off the image, and with the shape of each."""
        array = np.array(shapes, object)
        west, south, east, north = self._bounds
        margin = 8 * self.pixel
        is_large = shapely.length(array) > 2 * (east - west)
        array[is_large] = shapely.clip_by_rect(
            array[is_large], west - margin, south - margin, east + margin, north + margin
        )
        owners = np.arange(len(array))
        # Taking parts copies each shape, and most are single.
        while (shapely.get_type_id(array) >= shapely.GeometryType.MULTIPOINT).any():
            array, wholes = shapely.get_parts(array, return_index=True)
            owners = owners[wholes]
        is_kept = (shapely.get_type_id(array) == kind) & ~shapely.is_empty(array)
        return array[is_kept], owners[is_kept]

    def _outlines(self, shapes: Geometry) -> list[Floats]:
        points, owners = shapely.get_coordinates(shapes, return_index=True)
        # PIL rounds down.
        return (
            np.split(self.to_pixels(points) + 0.5, np.flatnonzero(np.diff(owners)) + 1) if len(points) else []
        )
