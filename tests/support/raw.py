"""A real place's files, read without the product, for expected values."""

import zipfile
from functools import cache

import numpy as np
import osmium
import pyproj
import rasterio
import shapely


@cache
def raw_way(folder, way_id):
    """Its tags, and its nodes as (longitude, latitude)."""
    ways = osmium.FileProcessor(next(folder.glob("*.pbf"))).with_locations()
    ways.with_filter(osmium.filter.EntityFilter(osmium.osm.WAY)).with_filter(osmium.filter.IdFilter([way_id]))
    for way in ways:
        if way.id == way_id:
            return dict(way.tags), np.array([(node.lon, node.lat) for node in way.nodes])
    raise LookupError(way_id)


def raw_lake(folder, way_id):
    """The water of the area that has this way as its shore, without its islands."""
    shore = shapely.Polygon(raw_way(folder, way_id)[1])
    areas = osmium.FileProcessor(next(folder.glob("*.pbf"))).with_areas(
        osmium.filter.TagFilter(("natural", "water"))
    )
    areas.with_filter(osmium.filter.EntityFilter(osmium.osm.AREA)).with_filter(
        osmium.filter.TagFilter(("natural", "water"))
    )
    factory = osmium.geom.WKBFactory()
    shapes = [shapely.from_wkb(factory.create_multipolygon(area)) for area in areas if area.num_rings()[0]]
    return shapely.union_all([shape for shape in shapes if shape.intersects(shore)])


def metres_from(status, nodes):
    """Nodes as a line, in metres east and north of a vehicle."""
    local = pyproj.Proj(proj="aeqd", lat_0=status["latitude"], lon_0=status["longitude"], datum="WGS84")
    return shapely.LineString(np.column_stack(local(*nodes.T)))


def raw_heights(folder, longitudes, latitudes):
    """The DEM's pixel under each point, or NaN."""
    addresses = [*folder.glob("*.tif"), *folder.glob("*.hgt")]
    for path in folder.glob("*.zip"):
        with zipfile.ZipFile(path) as archive:
            addresses += [f"/vsizip/{path}/{n}" for n in archive.namelist() if n.endswith((".asc", ".hgt"))]
    heights = np.full(len(latitudes), np.nan)
    for address in addresses:
        with rasterio.open(address) as raster:
            x, y = pyproj.Transformer.from_crs(4326, raster.crs, always_xy=True).transform(
                longitudes, latitudes
            )
            rows, columns = map(np.array, rasterio.transform.rowcol(raster.transform, x, y))
            inside = (rows >= 0) & (rows < raster.height) & (columns >= 0) & (columns < raster.width)
            heights[inside] = (
                raster.read(1, masked=True).astype(float).filled(np.nan)[rows[inside], columns[inside]]
            )
    return heights
