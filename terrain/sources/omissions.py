"""Files that could be data and are not used. Each is named, with the reason."""

import logging
import re
from collections import defaultdict
from pathlib import PurePath

log = logging.getLogger(__name__)

UNKNOWN = "earth-view does not read this format"
_MOST_NAMED = 5
_REASONS = {
    "it is no table of x, y and z": ".csv .tsv .dat .pts",
    "a workbook is not read, so save its points as CSV": ".xls .xlsx .ods",
    "a point cloud is not read, so grid its ground points into a GeoTIFF": ".las .laz .e57 .ply .pcd",
    "vector layers are not read, since a map must be OpenStreetMap data": (
        ".shp .geojson .geojsonl .topojson .gpkg .fgb .kml .kmz .dxf .dwg .parquet .geoparquet .gdbtable"
    ),
    "this kind of archive is not read, so unpack it": ".tar .tgz .7z .rar .zst .bz2 .xz",
    "a file of changes or history is not read, so use an extract": ".osc .o5c .osh",
}
_REASON_OF_SUFFIX = {suffix: reason for reason, suffixes in _REASONS.items() for suffix in suffixes.split()}
# Sidecars, documents, photographs, checksums, scripts and a GIS's own files.
_NO_DATA = re.compile(
    r"\.(ovr|aux|rrd|msk|xml|prj|hdr|stx|tfw|tifw|wld|pgw|jgw|gri|adf|nit|dir|dbf|shx|cpg|sbn|sbx|qix"
    r"|qml|qgs|qgz|qmd|lyrx?|sld|clr|poly|json|gpx|txt|md|rst|pdf|html?|docx?|rtf|odt|log|ini|toml|ya?ml|db|url"
    r"|jpe?g|png|gif|webp|bmp|heic|svg|md5|sha1|sha256|sig|asc|py|ipynb|sh|bat)"
)
_NOTES = {"readme", "license", "licence", "copying", "notice", "makefile", "log"}


def suffix_of(path: PurePath) -> str:
    """In lower case, and under any `.gz`."""
    return PurePath(path.name.lower().removesuffix(".gz")).suffix


def reason_for(path: PurePath) -> str | None:
    """Why a file that no reader takes is not used, or None if it is plainly no data."""
    if _NO_DATA.fullmatch(suffix_of(path)) or path.name.lower() in _NOTES:
        return None
    return _REASON_OF_SUFFIX.get(suffix_of(path), UNKNOWN)


def listed(names: list[str]) -> str:
    rest = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {rest:,} more" if rest > 0 else "")


class Omissions:
    """Gathered, so that a thousand tiles of one format take one line."""

    def __init__(self) -> None:
        self._names: dict[str, list[str]] = defaultdict(list)

    def add(self, name: str, reason: str) -> None:
        self._names[reason].append(name)

    def lines(self) -> list[str]:
        return [f"{listed(names)}: {reason}" for reason, names in self._names.items()]

    def report(self) -> None:
        for line in self.lines():
            log.warning("Passing over %s", line)
