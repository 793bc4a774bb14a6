"""Tile sets made from formulas and shapes, as `Host` bodies."""

import io

import mapbox_vector_tile
import mercantile
import numpy as np
import pyproj
import shapely
from PIL import Image

_TO_MAP = pyproj.Transformer.from_crs(4326, 3857, always_xy=True)


def tiles_around(sketch, reach, zoom):
    corners = sketch.at(np.array([-reach, reach]), np.array([-reach, reach]))
    (south, north), (west, east) = corners["latitude"], corners["longitude"]
    return list(mercantile.tiles(west, south, east, north, zoom))


def height_image(heights, *, encoding="terrarium", form="PNG"):
    counts = np.rint((heights + 32768) * 256 if encoding == "terrarium" else (heights + 10000) * 10).astype(
        int
    )
    stream = io.BytesIO()
    Image.fromarray((counts[..., None] >> (16, 8, 0)).astype(np.uint8)).save(stream, form, lossless=True)
    return stream.getvalue()


def elevation_tiles(sketch, height, zoom, *, reach=3000, size=256, **options):
    """By path. `height` takes the sketch's metres east and north."""
    bodies = {}
    for tile in tiles_around(sketch, reach, zoom):
        west, south, east, north = mercantile.xy_bounds(tile)
        shares = (np.arange(size) + 0.5) / size
        x, y = np.meshgrid(west + shares * (east - west), north + shares * (south - north))
        longitude, latitude = _TO_MAP.transform(x, y, direction="INVERSE")
        heights = height(*sketch.local(latitude, longitude)) + 0 * x
        bodies[f"/dem/{tile.z}/{tile.x}/{tile.y}.png"] = height_image(heights, **options)
    return bodies


def vector_tiles(sketch, features, zoom, *, reach=3000):
    """By path. Features are (layer, shape in the sketch's metres, attributes), clipped with a buffer."""

    def on_map(points):
        return np.column_stack(_TO_MAP.transform(*reversed(sketch.at(*points.T).values())))

    bodies = {}
    for tile in tiles_around(sketch, reach, zoom):
        bounds = mercantile.xy_bounds(tile)
        clip = shapely.box(*bounds).buffer((bounds.right - bounds.left) / 256, join_style="mitre")
        layers = {}
        for layer, shape, attributes in features:
            if not (piece := shapely.transform(shape, on_map).intersection(clip)).is_empty:
                layers.setdefault(layer, []).append({"geometry": piece, "properties": attributes})
        bodies[f"/map/{tile.z}/{tile.x}/{tile.y}.pbf"] = mapbox_vector_tile.encode(
            [{"name": name, "features": members} for name, members in layers.items()],
            default_options={"quantize_bounds": bounds},
        )
    return bodies


def templates(host):
    return {"dem": host.url + "/dem/{z}/{x}/{y}.png", "osm": host.url + "/map/{z}/{x}/{y}.pbf"}
