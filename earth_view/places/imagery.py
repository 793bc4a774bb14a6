"""Aerial pictures to drape on the land: a set of image tiles, or a georeferenced raster."""

import io
import threading
from pathlib import Path

import mercantile
import numpy as np
from affine import Affine
from PIL import Image
from rasterio.enums import ColorInterp, Resampling
from rasterio.errors import RasterioError
from rasterio.vrt import WarpedVRT

from terrain.errors import InvalidInputError, NotFoundError, SourceError
from terrain.layout import PHYSICS_ZOOM
from terrain.sources.rasters import gdal
from terrain.sources.remote.archives import Archive
from terrain.sources.remote.fetch import Fetcher, is_url
from terrain.sources.remote.tilesets import describe_tiles, is_tile_set

# In pixels. The finest tiles are seen from close by.
_SIZE, _FINEST_SIZE, _USUAL_SOURCE_SIZE = 512, 1024, 256
# A set's coarser tiles fill its gaps from this many zooms up. Its finer ones are joined from this many down.
_MOST_ENLARGEMENT, _MOST_REDUCTION = 6, 3


class Imagery:
    def __init__(self, location: str, fetcher: Fetcher) -> None:
        self._source = _TiledImagery(location, fetcher) if is_tile_set(location) else _RasterImagery(location)
        self.credit = self._source.credit

    def tile(self, z: int, x: int, y: int) -> bytes:
        """As WebP, which is clear where the source has nothing."""
        if not (0 <= z <= PHYSICS_ZOOM and 0 <= x < 2**z and 0 <= y < 2**z):
            raise NotFoundError(f"no imagery tile {z}/{x}/{y}: zooms run from 0 to {PHYSICS_ZOOM}")
        size, stream = _FINEST_SIZE if z == PHYSICS_ZOOM else _SIZE, io.BytesIO()
        self._source.picture(mercantile.Tile(x, y, z), size).save(stream, "WEBP", quality=82, method=1)
        return stream.getvalue()


class _TiledImagery:
    def __init__(self, location: str, fetcher: Fetcher) -> None:
        self._set = describe_tiles(location, fetcher, deepest=PHYSICS_ZOOM + 2)
        if self._set.is_vector:
            raise InvalidInputError(f"--imagery: {self._set.name} holds map features: give it to --osm")
        self._fetcher, self._own = fetcher, threading.local()
        self.credit = self._set.attribution or f"Imagery: {self._set.name}"

    def picture(self, tile: mercantile.Tile, size: int) -> Image.Image:
        picture, zooms = Image.new("RGBA", (size, size)), self._set.zooms
        depth = max((size // _USUAL_SOURCE_SIZE).bit_length() - 1, zooms.start - tile.z)
        depth = max(min(depth, zooms[-1] - tile.z), 0)
        if depth <= _MOST_REDUCTION:
            side = size >> depth
            for part in mercantile.children(tile, zoom=tile.z + depth):
                if found := self._part(part, side):
                    picture.paste(found, (part.x % 2**depth * side, part.y % 2**depth * side))
        return picture

    def _part(self, tile: mercantile.Tile, side: int) -> Image.Image | None:
        # An MBTiles connection belongs to one thread.
        archive: Archive = vars(self._own).get("archive") or self._set.open(self._fetcher)
        self._own.archive, zooms = archive, self._set.zooms
        for z in [z for z in reversed(zooms) if z <= tile.z][: _MOST_ENLARGEMENT + 1]:
            across = 2 ** (tile.z - z)
            (x, column), (y, row) = divmod(tile.x, across), divmod(tile.y, across)
            with self._set.reading((z, x, y)):
                if not (data := archive.get((z, x, y), _decoded)):
                    continue
                image = _decoded(data)
            box = np.multiply((column, row, column + 1, row + 1), 2 * image.size) / across
            return image.resize((side, side), Image.Resampling.BICUBIC, tuple(box.tolist()))
        return None


class _RasterImagery:
    def __init__(self, location: str) -> None:
        if is_url(location):
            raise InvalidInputError("--imagery: a GeoTIFF cannot be streamed: download it first")
        self._path = Path(location).resolve()
        if not self._path.is_file():
            raise SourceError(f"no such imagery file: {location}")
        try:
            with gdal.open_local(str(self._path)) as raster:
                gdal.files_of(self._path.name, raster)
                crs, dtype, colours = raster.crs, raster.dtypes[0], raster.colorinterp
        except RasterioError as error:
            raise SourceError(f"{self._path.name} is neither a raster on disk nor a set of tiles") from error
        if crs is None:
            raise SourceError(f"{self._path.name} has no coordinate system")
        if dtype != "uint8" or colours[0] == ColorInterp.palette:
            raise SourceError(f"{self._path.name} is not an 8-bit RGB or grey picture: convert it to one")
        self._bands = [1, 2, 3] if len(colours) >= 3 else [1, 1, 1]
        self._has_alpha = ColorInterp.alpha in colours
        self.credit = f"Imagery: {self._path.name}"

    def picture(self, tile: mercantile.Tile, size: int) -> Image.Image:
        west, _, east, north = mercantile.xy_bounds(tile)
        pixel = (east - west) / size
        grid = {"width": size, "height": size, "transform": Affine(pixel, 0, west, 0, -pixel, north)}
        options = {"crs": "EPSG:3857", "resampling": Resampling.bilinear, "add_alpha": not self._has_alpha}
        try:
            with gdal.open_local(str(self._path)) as raster, WarpedVRT(raster, **grid, **options) as warped:
                alpha = warped.colorinterp.index(ColorInterp.alpha) + 1
                return Image.fromarray(np.dstack(warped.read([*self._bands, alpha])))
        except RasterioError as error:
            raise SourceError(f"cannot read {self._path.name}: {error.__cause__ or error}") from error


def _decoded(data: bytes) -> Image.Image:
    try:
        return Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "WEBP")).convert("RGBA")
    except (OSError, Image.DecompressionBombError):
        raise ValueError("it is not a PNG, JPEG or WebP image") from None
