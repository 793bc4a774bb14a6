"""The contract of a tile product, and all the products there are. docs/extending.md shows how to add one."""

from collections.abc import Callable
from typing import NamedTuple

import mercantile

from earth_view.tiles.map_queries import MapQueries
from earth_view.tiles.products import (
    all_lanes,
    geojson,
    ground,
    lane_lines,
    mesh,
    packing,
    terrarium,
    traffic,
)
from earth_view.tiles.stages import Builder
from terrain.layout import PHYSICS_ZOOM

_BINARY, _GEOJSON = "application/octet-stream", "application/geo+json"
_FINEST, _MESH_ZOOMS = range(PHYSICS_ZOOM, PHYSICS_ZOOM + 1), range(PHYSICS_ZOOM + 1)


class Product(NamedTuple):
    """Something that is made of each tile. Add it to `PRODUCTS` before the service's app is created.

    Attributes:
        build: A function of a place's `Sources` and a tile's address that returns the tile's bytes. It runs
            in a worker process. The result is cached, so it must depend on nothing else.
        zooms: Those at which the product exists.
        route: Such as `lanes.geojson`, to serve it at `/tiles/lanes/{z}/{x}/{y}.geojson`. Empty for none.
        media_type: Of that route's replies.
        summary: That route's line in the OpenAPI document.
        blank: Gives a tile that holds nothing. Without it, a tile outside the place's data is not found.
        converts: For a baked place: a product that it holds, and what turns that one's bytes and zoom into
            this one's bytes.
        derives: For a baked place: what makes the tile's bytes from its `MapQueries`.
    """

    build: Builder
    zooms: range
    route: str = ""
    media_type: str = _BINARY
    summary: str = ""
    blank: Callable[[mercantile.Tile], bytes] | None = None
    converts: tuple[str, Callable[[bytes, int], bytes]] | None = None
    derives: Callable[[MapQueries, mercantile.Tile], bytes] | None = None


def _geojson(build: Builder, zooms: range, route: str, summary: str) -> Product:
    return Product(build, zooms, route, _GEOJSON, summary, lambda _: geojson.feature_collection([]))


PRODUCTS = {
    "ground": Product(ground.ground, _FINEST),
    "traffic": Product(traffic.traffic, _FINEST),
    "all-lanes": Product(all_lanes.all_lanes, _FINEST, derives=all_lanes.from_queries),
    "lane-lines": Product(lane_lines.lane_lines, _FINEST, derives=lane_lines.from_queries),
    "terrain": Product(terrarium.terrain_png, range(19), "terrain.png", "image/png", "Terrarium heights"),
    "lanes": _geojson(geojson.lanes_geojson, range(12, 19), "lanes.geojson", "A line for each car lane"),
    "graph": _geojson(geojson.graph_geojson, range(12, 19), "graph.geojson", "The links of the lane graph"),
    "water": _geojson(geojson.water_geojson, range(19), "water.geojson", "Water bodies and their levels"),
    "mesh": Product(
        mesh.mesh_glb, _MESH_ZOOMS, "mesh.glb", "model/gltf-binary", "What the page draws", mesh.blank
    ),
    "packed": Product(
        packing.packed_mesh,
        _MESH_ZOOMS,
        "mesh.bin",
        summary="The same in a compact form, which is the page's own",
        blank=lambda tile: packing.pack(mesh.blank(tile), tile.z),
        converts=("mesh", packing.pack),
    ),
}
