"""Finding the rasters of heights in a file, and telling them from whatever else lies in a folder."""

import gzip
import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import IO, Any, NamedTuple, cast

import numpy as np
import rasterio
from rasterio.enums import ColorInterp
from rasterio.errors import CRSError, RasterioError

from terrain.errors import SourceError
from terrain.sources.omissions import UNKNOWN, Omissions, reason_for, suffix_of
from terrain.sources.osm.formats import Member, map_format
from terrain.sources.rasters import gdal
from terrain.sources.rasters.gridding import TooFewPointsError
from terrain.sources.rasters.openers import Opener, shielded
from terrain.sources.rasters.tables import TextTable
from terrain.sources.versions import FileVersion

# A file named like this is meant as elevation, so it is an error if it does not open.
_ELEVATION_SUFFIXES = {
    *(".tif", ".tiff", ".hgt", ".asc", ".nc", ".grd", ".img", ".bil", ".flt"),
    *(".dem", ".dt0", ".dt1", ".dt2", ".bt", ".sdat", ".vrt", ".xyz"),
}
# Never tried, since GDAL would take some for the raster that they describe.
_STRAY_SUFFIXES = {
    *(".ovr", ".aux", ".rrd", ".msk", ".xml", ".prj", ".hdr", ".stx", ".tfw", ".gri"),
    *(".pdf", ".jpg", ".jpeg", ".md", ".json", ".geojson", ".kml", ".kmz", ".log"),
}
# These take any file for the pixels that belong to a header of the same name.
_RAW_DRIVERS = {"EHdr", "ENVI", "GenBin", "PAux"}
# Each sidecar that GDAL looked for would be a request.
_REMOTE_OPTIONS = {"GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR", "GDAL_PAM_ENABLED": "NO"}
_HEIGHT_VARIABLE = re.compile(r"[:/](z|d[ets]m(?![a-z])\w*|(elev|height|topo|alt|bathy|depth)\w*)$", re.I)
# Agencies ship a zip of zipped tiles, and no deeper.
_ZIP_DEPTH = 2
_SIGNATURE = b"-----BEGIN PGP"
_DAMAGE = (OSError, EOFError, zipfile.BadZipFile, zlib.error)


class FoundRaster(NamedTuple):
    name: str
    """How messages refer to it."""
    address: str
    """What GDAL opens."""
    parts: tuple[str, ...] = ()
    """The files on disk that it is read from, such as a VRT's sources."""
    is_sure: bool = True
    """False of a table that only looks like heights, which must not keep a place from opening."""


@contextmanager
def open_raster(file: FoundRaster, opener: Opener | None = None) -> Iterator[Any]:
    """Whatever goes wrong with it within the block is a `SourceError`."""
    try:
        if opener is None:
            with gdal.open_local(file.address) as raster:
                yield raster
        else:
            with (
                shielded(opener, file.address) as safe_opener,
                rasterio.Env(**gdal.OPTIONS, **_REMOTE_OPTIONS),
                rasterio.open(file.address, driver="GTiff", opener=safe_opener) as raster,
            ):
                yield raster
    except (RasterioError, OSError) as error:
        raise _unreadable(file.name, error) from error


def is_picture(raster: Any) -> bool:
    """Of colours, or of classes."""
    first = raster.colorinterp[0]
    return bool(first == ColorInterp.palette or (raster.count >= 3 and first == ColorInterp.red))


class RasterFinder:
    """It finds the rasters of one file on disk. What else could be data goes into `omissions`."""

    def __init__(self, path: Path, name: str, cache: Path, omissions: Omissions) -> None:
        self._path, self._name, self._cache, self._omissions = path, name, cache, omissions

    def find(self) -> list[FoundRaster]:
        try:
            return self._find(self._path, FoundRaster(self._name, str(self._path.absolute())), 0)
        except _DAMAGE as error:
            if _is_meant(self._path) or self._path.suffix.lower() == ".zip":
                raise _unreadable(self._name, error) from error
            self._omissions.add(self._name, f"it cannot be read: {_cause(error)}")
            return []

    def _find(self, member: Member, file: FoundRaster, depth: int) -> list[FoundRaster]:
        path = PurePath(member.name)
        if path.name.startswith(".") or _is_repeat(path):
            return []
        if path.suffix.lower() == ".zip":
            return self._find_in_zip(member, file, depth + 1)
        if map_format(member):
            if depth > 1:
                self._omissions.add(file.name, "a map in a zip of zips is not read, so unpack it")
            return []
        if suffix_of(path) in _STRAY_SUFFIXES:
            return self._pass_over(member, file)
        if path.suffix.lower() == ".gz":
            file = file._replace(address=f"/vsigzip/{file.address}")
        table = TextTable(file.name, lambda: _unpacked(member))
        if table.is_odd_ascii_grid or suffix_of(path) == ".xyz":
            return self._grid(table, member, file)
        try:
            with gdal.open_local(file.address) as raster:
                if not _is_namesake(raster, member):
                    return self._judge(file, raster)
        except RasterioError as error:
            # Signatures share their suffix with ASCII grids.
            is_signature = _start(member).startswith(_SIGNATURE)
            if table.is_ascii_grid or (_is_meant(path) and not (table.has_points or is_signature)):
                raise _unreadable(file.name, error) from error
        return self._grid(table, member, file) if table.has_points else self._pass_over(member, file)

    def _find_in_zip(self, member: Member, file: FoundRaster, depth: int) -> list[FoundRaster]:
        if depth > _ZIP_DEPTH:
            self._omissions.add(file.name, "it is zipped too many times over, so unpack it")
            return []
        found = []
        with member.open("rb") as stream, zipfile.ZipFile(stream) as archive:
            for entry in sorted(name for name in archive.namelist() if not name.endswith("/")):
                inner = FoundRaster(f"{file.name}/{entry}", f"/vsizip/{{{file.address}}}/{entry}")
                try:
                    found += self._find(zipfile.Path(archive, entry), inner, depth)
                except RuntimeError:
                    found += self._find_by_gdal(inner)
        return found

    def _find_by_gdal(self, file: FoundRaster) -> list[FoundRaster]:
        """It is encrypted, or packed in a way that only GDAL may know."""
        if _is_meant(PurePath(file.name)):
            with open_raster(file) as raster:
                return self._judge(file, raster)
        if reason_for(PurePath(file.name)):
            self._omissions.add(file.name, "it is encrypted or packed in a rare way, so unpack it")
        return []

    def _judge(self, file: FoundRaster, raster: Any) -> list[FoundRaster]:
        is_meant = _is_meant(PurePath(file.name))
        if not raster.count:
            layers = {x: match[1] for x in raster.subdatasets if (match := _HEIGHT_VARIABLE.search(x))}
            if is_meant and not layers:
                raise SourceError(f"{file.name} has no layer of heights: name it elevation, height or z")
            if not layers:
                self._omissions.add(file.name, "it has no layer named like elevation, height or z")
            return [FoundRaster(file.name + f":{name}" * (len(layers) > 1), x) for x, name in layers.items()]
        is_placed = not raster.transform.is_identity
        if is_picture(raster) or not (is_placed or (is_meant and raster.dtypes[0] != "uint8")):
            if is_placed:
                self._omissions.add(file.name, "it is a picture, which --imagery drapes on the land")
            elif not is_picture(raster) and reason_for(PurePath(file.name)):
                self._omissions.add(file.name, "it is not georeferenced")
            return []
        parts = gdal.files_of(file.name, raster) if raster.driver == "VRT" else raster.files
        return [file._replace(parts=tuple(part for part in parts if Path(part).is_file()))]

    def _grid(self, table: TextTable, member: Member, file: FoundRaster) -> list[FoundRaster]:
        is_sure = _is_meant(PurePath(member.name)) or table.is_ascii_grid
        version = FileVersion.of(self._path)
        try:
            grid = table.gridded(
                self._cache / "grids", file.address, version, _crs_of(member), is_sure=is_sure
            )
        except (ValueError, CRSError) as error:
            if is_sure and not isinstance(error, TooFewPointsError):
                raise _unreadable(file.name, error) from None
            self._omissions.add(file.name, str(error))
            return []
        version.check()
        return [file._replace(address=str(grid), is_sure=is_sure)]

    def _pass_over(self, member: Member, file: FoundRaster) -> list[FoundRaster]:
        path, start = PurePath(member.name), _start(member)
        is_geojson = suffix_of(path) == ".json" and re.search(rb'"(Feature(Collection)?|Topology)"', start)
        reason = reason_for(path.with_suffix(".geojson") if is_geojson else path)
        if reason and start and not (reason == UNKNOWN and _is_sidecar(member)):
            self._omissions.add(file.name, reason)
        return []


def _unpacked(member: Member) -> IO[bytes]:
    stream = member.open("rb")
    if not member.name.lower().endswith(".gz"):
        return stream
    unzipped = gzip.GzipFile(fileobj=stream)
    # It then closes the file under it too.
    unzipped.myfileobj = cast(Any, stream)
    return cast(IO[bytes], unzipped)


def _start(member: Member) -> bytes:
    with _unpacked(member) as stream:
        return stream.read(1024)


def _beside(member: Member, suffix: str) -> Member | None:
    """The file of the same name with another suffix."""
    stem = PurePath(member.name[:-3] if member.name.lower().endswith(".gz") else member.name).stem
    folder = cast(Member, member.parent)
    others = (folder / f"{stem}{spelling}" for spelling in (suffix, suffix.upper()))
    return next((other for other in others if other.exists() and other.name != member.name), None)


def _is_sidecar(member: Member) -> bool:
    return any(_beside(member, suffix) for suffix in (*_ELEVATION_SUFFIXES, ".rst", ".ers", ".bin", ".pix"))


def _crs_of(member: Member) -> str | None:
    if not (notes := _beside(member, ".prj")):
        return None
    data = notes.read_bytes()
    return data.decode(json.detect_encoding(data), "replace").strip() or None


def _unreadable(name: str, error: Exception) -> SourceError:
    return SourceError(f"cannot read elevation file {name}: {_cause(error)}")


def _cause(error: Exception) -> str:
    return " ".join(str(error.__cause__ or error).split())


def _is_meant(path: PurePath) -> bool:
    return suffix_of(path) in _ELEVATION_SUFFIXES


def _is_repeat(path: PurePath) -> bool:
    """Every part of an ArcInfo grid opens as the whole of it."""
    return suffix_of(path) == ".adf" and path.stem.lower() != "w001001"


def _is_namesake(raster: Any, member: Member) -> bool:
    if raster.driver not in _RAW_DRIVERS or _is_meant(PurePath(member.name)):
        return False
    size = member.stat().st_size if isinstance(member, Path) else member.root.getinfo(member.at).file_size
    return bool(size < raster.width * raster.height * np.dtype(raster.dtypes[0]).itemsize)
