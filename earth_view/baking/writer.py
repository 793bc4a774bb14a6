"""From a complete journal to the archive. Its bytes do not depend on the order in which tiles were built."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

from pmtiles.tile import Compression, Entry, TileType, serialize_header
from pmtiles.writer import optimize_directories

from earth_view.baking.journal import Journal
from earth_view.baking.layout import METADATA_KEY, QUERY_ZOOM, Metadata, zipped
from earth_view.tiles.map_queries import BLOCK_ZOOM
from earth_view.tiles.summary import Summary, degree_bounds

_HEADER_SIZE = 127
# A reader tells one archive from the next by its first 16 kB. This leaves room there for the digest.
_ROOT_SIZE = 8192


def write_archive(journal: Journal, summary: Summary, out: Path) -> None:
    """The file appears only once it is whole."""
    entries, offsets, distinct, size, digest = [], dict[bytes, int](), [], 0, hashlib.sha256()
    for tile, content, length in journal.listing():
        if content not in offsets:
            offsets[content], size = size, size + length
            distinct.append(tile)
        entries.append(Entry(tile, offsets[content], length, 1))
        digest.update(b"%d %s" % (tile, content))
    root, leaves, _ = optimize_directories(entries, _ROOT_SIZE)
    notes = {
        METADATA_KEY: Metadata.from_summary(summary, digest.hexdigest()).model_dump(mode="json"),
        "name": summary.name,
        "attribution": " · ".join(summary.attribution),
    }
    metadata = zipped(json.dumps(notes))
    lengths = {"root": len(root), "metadata": len(metadata), "leaf_directory": len(leaves), "tile_data": size}
    partial = out.with_name(f"{out.name}.partial")
    try:
        with partial.open("wb") as file:
            file.writelines([_header(summary, lengths, len(entries), len(distinct)), root, metadata, leaves])
            file.writelines(map(journal.bundle, distinct))
            file.flush()
            os.fsync(file.fileno())
        partial.replace(out)
    finally:
        partial.unlink(missing_ok=True)


def _header(summary: Summary, lengths: dict[str, int], tiles: int, distinct: int) -> bytes:
    fields: dict[str, Any] = {
        "addressed_tiles_count": tiles,
        "tile_entries_count": tiles,
        "tile_contents_count": distinct,
        "clustered": True,
        "internal_compression": Compression.GZIP,
        "tile_compression": Compression.NONE,
        "tile_type": TileType.UNKNOWN,
        "min_zoom": 0,
        "max_zoom": QUERY_ZOOM,
        "center_zoom": BLOCK_ZOOM,
    }
    names = "min_lon", "min_lat", "max_lon", "max_lat", "center_lon", "center_lat"
    degrees = *degree_bounds(summary.footprint), summary.home.longitude, summary.home.latitude
    fields |= {f"{name}_e7": round(value * 1e7) for name, value in zip(names, degrees, strict=True)}
    offset = _HEADER_SIZE
    for section, length in lengths.items():
        fields |= {f"{section}_offset": offset, f"{section}_length": length}
        offset += length
    return bytes(serialize_header(fields))
