"""Synthetic places, drawn in metres east and north of a point and written as ordinary files.

sketch = Sketch(tmp_path, latitude=47.0, longitude=8.0)
sketch.write_dem(lambda east, north: 100 + 0.05 * east)
sketch.way([(-500, 0), (500, 0)], highway="primary")
sketch.area(box(100, 100, 900, 700), holes=[box(400, 300, 500, 400)], natural="water")
sketch.write_osm()
Earth.open(sketch.folder).water_at(**sketch.at(200, 200))
"""

import math
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pyproj
import rasterio
from affine import Affine


def box(west, south, east, north):
    """A closed ring, anticlockwise: as a coastline it is an island."""
    return [(west, south), (east, south), (east, north), (west, north), (west, south)]


def line(start, end, spacing=50.0):
    """With nodes along it, since a long segment is straight on the map and not on the ground."""
    count = math.ceil(math.dist(start, end) / spacing) + 1
    return [tuple(point) for point in np.linspace(start, end, count).tolist()]


class Sketch:
    """Its metres are azimuthal equidistant, a projection that the product does not use."""

    def __init__(self, folder, *, latitude=47.0, longitude=8.0):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self._projection = pyproj.Proj(proj="aeqd", lat_0=latitude, lon_0=longitude, datum="WGS84")
        self._nodes, self._ways, self._relations = {}, [], []
        self._node_tags = {}

    def at(self, east, north):
        """`{latitude, longitude}` of a point or of arrays of points."""
        longitude, latitude = self._projection(east, north, inverse=True)
        return {"latitude": latitude, "longitude": longitude}

    def local(self, latitude, longitude):
        """(east, north)."""
        return self._projection(longitude, latitude)

    def heading_at(self, east, north, heading):
        """The true heading of a direction that is `heading` clockwise from the sketch's north."""
        here, ahead = self.at(east, north), self.at(east + math.sin(heading), north + math.cos(heading))
        ends = here["longitude"], here["latitude"], ahead["longitude"], ahead["latitude"]
        return math.radians(pyproj.Geod(ellps="WGS84").inv(*ends)[0])

    def write_dem(
        self,
        height,
        *,
        bounds=(-2000, -2000, 2000, 2000),
        pixel=20.0,
        crs=None,
        name="dem.tif",
        nodata=-9999.0,
    ):
        """A GeoTIFF over `bounds`, of `height(east, north)` on arrays, or of a constant. NaN is a void.

        Without a `crs` it ends exactly at `bounds`. `pixel` is in the units of the CRS.
        """
        crs = pyproj.CRS(crs or self._projection.crs)
        to_raster = pyproj.Transformer.from_crs(self._projection.crs, crs, always_xy=True)
        west, south, east, north = to_raster.transform_bounds(*bounds)
        columns, rows = (math.ceil(size / pixel - 1e-6) for size in (east - west, north - south))
        transform = Affine(pixel, 0, west, 0, -pixel, north)
        centres = transform @ tuple(np.meshgrid(np.arange(columns) + 0.5, np.arange(rows) + 0.5))
        heights = height(*to_raster.transform(*centres, direction="INVERSE")) if callable(height) else height
        band = np.nan_to_num(np.broadcast_to(heights, (rows, columns)).astype(np.float32), nan=nodata)
        layout = {"width": columns, "height": rows, "count": 1, "dtype": "float32", "nodata": nodata}
        with rasterio.open(
            self.folder / name, "w", crs=crs.to_wkt(), transform=transform, **layout
        ) as raster:
            raster.write(band, 1)
        return self.folder / name

    def node(self, point, **tags):
        self._node_tags[self._nodes.setdefault(point, len(self._nodes) + 1)] = tags

    def way(self, points, tags=None, **more_tags):
        """Returns its id. Ways that pass through the same point share its node."""
        nodes = [self._nodes.setdefault((round(x, 3), round(y, 3)), len(self._nodes) + 1) for x, y in points]
        self._ways.append((nodes, {**(tags or {}), **more_tags}))
        return len(self._ways)

    def relation(self, members, tags=None, **more_tags):
        """Members are (way id, role), or (point, role) for a node. Returns its id."""
        self._relations.append((members, {**(tags or {}), **more_tags}))
        return len(self._relations)

    def area(self, ring, tags=None, *, holes=(), **more_tags):
        """A closed way, or with holes a multipolygon."""
        if not holes:
            return self.way(ring, tags, **more_tags)
        members = [(self.way(ring), "outer"), *((self.way(hole), "inner") for hole in holes)]
        return self.relation(members, tags, type="multipolygon", **more_tags)

    def write_osm(self, name="map.osm"):
        root = ElementTree.Element("osm", version="0.6")
        for point, number in self._nodes.items():
            latitude, longitude = self.at(*point).values()
            node = _add(root, "node", number, "", [], self._node_tags.get(number, {}))
            node.attrib.update(lat=f"{latitude:.7f}", lon=f"{longitude:.7f}")
        for number, (nodes, tags) in enumerate(self._ways, 1):
            _add(root, "way", number, "nd", [{"ref": str(node)} for node in nodes], tags)
        for number, (members, tags) in enumerate(self._relations, 1):
            parts = [{**self._member(member), "role": role} for member, role in members]
            _add(root, "relation", number, "member", parts, tags)
        ElementTree.ElementTree(root).write(self.folder / name, "utf-8", xml_declaration=True)
        return self.folder / name

    def _member(self, member):
        is_node = isinstance(member, tuple)
        return {"type": "node" if is_node else "way", "ref": str(self._nodes[member] if is_node else member)}


def _add(root, kind, number, part_name, parts, tags):
    element = ElementTree.SubElement(root, kind, id=str(number))
    for part in parts:
        ElementTree.SubElement(element, part_name, part)
    for key, value in tags.items():
        ElementTree.SubElement(element, "tag", k=key, v=str(value))
    return element
