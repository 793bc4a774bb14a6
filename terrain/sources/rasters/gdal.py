"""Opening a raster on disk. GDAL would follow one to a server by itself, past `Fetcher` and `--offline`."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any
from xml.etree import ElementTree

import rasterio
from rasterio.errors import NotGeoreferencedWarning

from terrain.errors import SourceError

_SHUNNED_DRIVERS = {
    # These contact a server.
    *("WMS", "WMTS", "WCS", "HTTP", "DAAS", "EEDA", "EEDAI", "PLMOSAIC", "STACIT", "STACTA", "OGCAPI", "NGW"),
    # These hold shifts between datums.
    *("GTX", "NTv2", "CTable2", "LOSLAS", "NGSGEOID", "ISG", "BYN", "NOAA_B"),
    # It takes only complete grids in one order. Tables of points have a reader of their own.
    "XYZ",
}
OPTIONS = {"GTIFF_REPORT_COMPD_CS": "YES", "CPL_VSIL_GZIP_WRITE_PROPERTIES": "NO"}
# No file is on the list of those allowed, and curl gives up at a proxy of no known scheme before it connects.
_NO_NETWORK = {
    "CPL_VSIL_CURL_ALLOWED_FILENAME": "none",
    "GDAL_HTTP_PROXY": "offline://offline",
    "GDAL_HTTPS_PROXY": "offline://offline",
}
_URL = re.compile(r"://|/vsi(curl|s3|gs|az|adls|oss|swift|webhdfs|hdfs)")


@cache
def _drivers() -> list[str]:
    with rasterio.Env() as gdal:
        return [driver for driver in gdal.drivers() if driver not in _SHUNNED_DRIVERS]


@contextmanager
def open_local(address: str) -> Iterator[Any]:
    """Raises what rasterio does."""
    with rasterio.Env(**OPTIONS, **_NO_NETWORK):
        with warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning):
            raster = rasterio.io.DatasetReader(address, driver=_drivers())
        with raster:
            yield raster


def files_of(name: str, raster: Any, seen: frozenset[str] = frozenset()) -> list[str]:
    """All that a raster is read from. Raises `SourceError` if a VRT draws on a server, at any depth."""
    files: list[str] = list(raster.files)
    if raster.driver == "VRT":
        tree = ElementTree.fromstring(raster.tags(ns="xml:VRT")["xml:VRT"])
        sources = [x.text or "" for x in tree.iter() if x.tag in ("SourceFilename", "SourceDataset")]
        if any(map(_URL.search, sources)):
            raise SourceError(
                f"{name} refers to files on a server: download them, or give their URLs instead"
            )
        # A mosaic has thousands of GeoTIFFs, which lead nowhere.
        for file in {*files[1:]} - seen:
            if file.lower().endswith((".vrt", ".xml")) and not file.lower().endswith(".aux.xml"):
                with open_local(file) as inner:
                    files += files_of(name, inner, seen | {*files})
    return files
