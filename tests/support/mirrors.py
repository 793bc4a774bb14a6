"""Geofabrik and the GLO-30 bucket in miniature, on one loopback host."""

import hashlib
import json

import numpy as np
import osmium
import rasterio
import shapely
from affine import Affine

from tests.support.hosts import Host
from tests.support.places import Sketch

PBF = "/europe/moorland-latest.osm.pbf"
WEST, EAST = (
    f"/dem/Copernicus_DSM_COG_10_{name}_DEM/Copernicus_DSM_COG_10_{name}_DEM.tif"
    for name in ("N47_00_W001_00", "N47_00_E000_00")
)
# It touches three squares, of which N48 W001 is open sea, and its box touches a fourth.
_MOORLAND = shapely.Polygon([(-0.5, 47.2), (0.5, 47.2), (-0.5, 48.4)])
_REGIONS = [
    ("moorland", "Möorland<br />(Heath)", "europe/moorland", _MOORLAND, {"iso3166-1:alpha2": ["XM"]}),
    ("georgia", "Georgia", "europe/georgia", shapely.box(40, 41, 46, 43), {}),
    ("us/georgia", "us/georgia", "north-america/us/georgia", shapely.box(-85, 30, -81, 35), {}),
    ("africa", "Africa", "africa", shapely.box(-20, -35, 50, 35), {}),
]


def glo30(west, south, height):
    """As in the real files, the centre of the first pixel is the square's north-west corner."""
    pixel = 1 / 120
    transform = Affine(pixel, 0, west - pixel / 2, 0, -pixel, south + 1 + pixel / 2)
    heights = height + np.random.default_rng(1).uniform(0, 0.01, (120, 120)).astype(np.float32)
    layout = {"width": 120, "height": 120, "count": 1, "dtype": "float32", "compress": "deflate"}
    with rasterio.MemoryFile() as memory:
        with memory.open(driver="GTiff", crs="EPSG:4326", transform=transform, **layout) as raster:
            raster.write(heights, 1)
        return memory.read()


def extract(folder, street):
    sketch = Sketch(folder, latitude=47.5, longitude=-0.2)
    sketch.way([(east, 0) for east in range(-500, 501, 10)], highway="primary", name=street)
    with osmium.SimpleWriter(str(folder / "map.pbf"), overwrite=True) as writer:
        for element in osmium.FileProcessor(sketch.write_osm()):
            writer.add(element)
    return (folder / "map.pbf").read_bytes()


class Mirror(Host):
    def __init__(self, scratch):
        super().__init__(bodies={WEST: glo30(-1, 47, 100), EAST: glo30(0, 47, 200)})
        self.bodies["/index-v1.json"] = json.dumps({"features": [_feature(*r) for r in _REGIONS]}).encode()
        self.bodies["/dem/tileList.txt"] = "\r\n".join(path.split("/")[2] for path in (WEST, EAST)).encode()
        self.publish(extract(scratch, "Heath Road"))
        self.headers_of = self._s3_headers

    def publish(self, body, path=PBF):
        self.bodies[path] = body
        self.bodies[f"{path}.md5"] = f"{hashlib.md5(body).hexdigest()}  {path.split('/')[-1]}\n".encode()

    def ranges(self, path):
        """Those asked of a file, without the requests for its first byte. None is all of it."""
        asked = [headers.get("Range") for _, own, headers in self.requests if own == path]
        return [span for span in asked if span != "bytes=0-0"]

    def _s3_headers(self, path):
        if path.endswith(".tif") and path in self.bodies:
            return {"ETag": f'"{hashlib.md5(self.bodies[path]).hexdigest()}"', "x-amz-request-id": "1"}
        return {}


def _feature(region, name, path, outline, more):
    urls = {"pbf": f"https://download.geofabrik.de/{path}-latest.osm.pbf"}
    parent = {"parent": path.split("/")[0]} if "/" in path else {}
    return {
        "type": "Feature",
        "properties": {"id": region, "name": name, "urls": urls, **parent, **more},
        "geometry": shapely.geometry.mapping(shapely.MultiPolygon([outline])),
    }
