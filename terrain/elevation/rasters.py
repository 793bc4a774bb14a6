"""Finding the rasters of heights in a file, and telling them from whatever else lies in a folder."""

import logging
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, Any, NamedTuple

import numpy as np
import rasterio
from rasterio.errors import NotGeoreferencedWarning, RasterioError

from terrain.elevation.openers import Opener, shielded
from terrain.errors import SourceError

log = logging.getLogger(__name__)

# A file named like this is meant as elevation, so it is an error if it does not open.
_ELEVATION_SUFFIXES = {
    *(".tif", ".tiff", ".hgt", ".asc", ".nc", ".grd", ".img", ".bil", ".flt"),
    *(".dem", ".dt0", ".dt1", ".dt2", ".bt", ".sdat", ".vrt"),
}
# Never tried. GDAL would take some for the raster that they describe, and some for a table of heights.
_STRAY_SUFFIXES = {
    *(".ovr", ".aux", ".rrd", ".msk", ".xml", ".prj", ".hdr", ".stx", ".tfw", ".gri"),
    *(".pdf", ".jpg", ".jpeg", ".csv", ".md", ".json", ".geojson", ".kml", ".kmz", ".pbf", ".osm"),
}
# Drivers that would contact a server, and those for grids of datum shifts.
_SHUNNED_DRIVERS = {
    *("WMS", "WMTS", "WCS", "HTTP", "DAAS", "EEDA", "EEDAI", "PLMOSAIC", "STACIT", "STACTA", "OGCAPI"),
    *("GTX", "NTv2", "CTable2", "LOSLAS", "NGSGEOID", "ISG", "BYN", "NOAA_B"),
}
# These take any file for the pixels that belong to a header of the same name.
_RAW_DRIVERS = {"EHdr", "ENVI", "GenBin", "PAux"}
_GDAL_OPTIONS = {"GTIFF_REPORT_COMPD_CS": "YES", "CPL_VSIL_GZIP_WRITE_PROPERTIES": "NO"}
# Each sidecar that GDAL looked for would be a request.
_REMOTE_OPTIONS = {"GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR", "GDAL_PAM_ENABLED": "NO"}
_URL = re.compile(r"://|/vsi(curl|s3|gs|az|adls|oss|swift)")
_HEIGHT_VARIABLE = re.compile(r"[:/](z|dem|dtm|dsm|(elev|height|topo|alt|bathy)\w*)$", re.IGNORECASE)
# Agencies ship a zip of zipped tiles, and no deeper.
_ZIP_DEPTH = 2
_SIGNATURE = b"-----BEGIN PGP"


class Found(NamedTuple):
    name: str
    """How messages refer to it."""
    address: str
    """What GDAL opens."""


@contextmanager
def open_raster(file: Found, opener: Opener | None = None) -> Iterator[Any]:
    """Whatever goes wrong with it within the block is a `SourceError`."""
    try:
        if opener is None:
            with rasterio.Env(**_GDAL_OPTIONS), rasterio.open(file.address) as raster:
                yield raster
        else:
            with (
                shielded(opener, file.address) as safe_opener,
                rasterio.Env(**_GDAL_OPTIONS, **_REMOTE_OPTIONS),
                rasterio.open(file.address, driver="GTiff", opener=safe_opener) as raster,
            ):
                yield raster
    except (RasterioError, OSError) as error:
        raise _unreadable(file.name, error) from error


def find_rasters(path: Path) -> Iterator[Found]:
    """The file itself, or members of it if it is a zip archive, or nothing if it is a stray."""
    try:
        if _is_stray(path):
            return
        with path.open("rb") as stream:
            yield from _find(Found(path.name, str(path.absolute())), path.stat().st_size, stream, 0)
    except (OSError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        if _is_meant(path) or path.suffix.lower() == ".zip":
            raise _unreadable(path.name, error) from error


def _unreadable(name: str, error: Exception) -> SourceError:
    cause = " ".join(str(error.__cause__ or error).split())
    return SourceError(f"cannot read elevation file {name}: {cause}")


def is_picture(raster: Any) -> bool:
    """Colours, shades or classes. Eight bits hold heights only with a scale or a unit."""
    if raster.count >= 3 and raster.colorinterp[0] == rasterio.enums.ColorInterp.red:
        return True
    # A table of text has no type of its own: it gets the smallest that fits.
    is_narrow = raster.dtypes[0] in ("uint8", "int8") and raster.driver != "XYZ"
    return is_narrow and raster.scales[0] == 1 and not raster.units[0]


def _suffix(path: PurePath) -> str:
    return PurePath(path.name.lower().removesuffix(".gz")).suffix


def _is_meant(path: PurePath) -> bool:
    return _suffix(path) in _ELEVATION_SUFFIXES


def _is_stray(path: PurePath) -> bool:
    # Every part of an ArcInfo grid opens as the whole of it.
    is_repeat = _suffix(path) == ".adf" and path.stem.lower() != "w001001"
    return path.name.startswith(".") or _suffix(path) in _STRAY_SUFFIXES or is_repeat


def _find(file: Found, size: int, stream: IO[bytes], depth: int) -> Iterator[Found]:
    name = file.name.lower()
    if name.endswith(".zip"):
        if depth < _ZIP_DEPTH:
            yield from _find_in_zip(file, stream, depth + 1)
    elif name.endswith(".gz"):
        if _is_meant(PurePath(name)):
            yield from _probe(file._replace(address=f"/vsigzip/{file.address}"), None)
    # Signatures share their suffix with ASCII grids.
    elif stream.read(len(_SIGNATURE)) != _SIGNATURE:
        yield from _probe(file, size)


def _find_in_zip(file: Found, stream: IO[bytes], depth: int) -> Iterator[Found]:
    with zipfile.ZipFile(stream) as archive:
        for entry in sorted(archive.infolist(), key=lambda entry: entry.filename):
            path = PurePosixPath(entry.filename)
            if entry.is_dir() or _is_stray(path):
                continue
            member = Found(f"{file.name}/{path.name}", f"/vsizip/{{{file.address}}}/{path}")
            try:
                inner = archive.open(entry)
            except RuntimeError:
                # It is encrypted, or packed in a way that only GDAL may know.
                yield from _probe(member, entry.file_size)
            else:
                with inner:
                    yield from _find(member, entry.file_size, inner, depth)


def _probe(file: Found, size: int | None) -> list[Found]:
    path = PurePath(file.name)
    try:
        with (
            warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning),
            rasterio.Env(**_GDAL_OPTIONS) as gdal,
        ):
            # Any three columns of numbers would pass for XYZ.
            shunned = _SHUNNED_DRIVERS | (set() if _suffix(path) == ".xyz" else {"XYZ"})
            drivers = [driver for driver in gdal.drivers() if driver not in shunned]
            with rasterio.io.DatasetReader(file.address, driver=drivers) as raster:
                return _judge(file, raster, size)
    except RasterioError as error:
        if _is_meant(path):
            raise _unreadable(file.name, error) from error
        return []


def _judge(file: Found, raster: Any, size: int | None) -> list[Found]:
    is_meant = _is_meant(PurePath(file.name))
    if not raster.count:
        layers = [layer for layer in raster.subdatasets if _HEIGHT_VARIABLE.search(layer)]
        if is_meant and not layers:
            raise SourceError(f"{file.name} has no layer of heights: name it elevation, height or z")
        return [Found(file.name, layer) for layer in layers[:1]]
    if is_picture(raster):
        if raster.count == 1 and not raster.transform.is_identity:
            log.info("Passing over %s: eight bits with no unit or scale are not taken as heights", file.name)
        return []
    if raster.driver == "VRT" and any(_URL.search(source) for source in raster.files):
        raise SourceError(f"{file.name} refers to files on a server: give their URLs with --dem instead")
    if is_meant:
        return [file]
    pixel_bytes = raster.width * raster.height * np.dtype(raster.dtypes[0]).itemsize
    is_namesake = raster.driver in _RAW_DRIVERS and size is not None and size < pixel_bytes
    return [] if is_namesake or raster.transform.is_identity else [file]
