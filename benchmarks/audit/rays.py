"""Lines of sight beside Embree, which casts the same rays through trimesh at the mesh that is drawn."""

import argparse
import gzip
import io
import json
import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

import mercantile
import numpy as np
import pyproj
import trimesh
from trimesh.ray.ray_pyembree import RayMeshIntersector

from benchmarks.places import open_place
from earth_view import Earth
from terrain.arrays import Bools, Floats
from terrain.scenery.parts import Finish

Rays = tuple[Floats, Floats]
"""Origins and directions."""

TOLERANCE, RANGE = 0.05, 100.0
# The rest of a tile is paint and lights, or is drawn and not solid: crowns, wires, signs and lamps' arms.
_PARTS = ("terrain", "water", "roads", "structures")
# Nor are the lamps in tunnels, and the sleepers of railways.
_NOT_SOLID = Finish.GLOWING, Finish.SLEEPERS
# In metres over a road, and over whatever is under a point in the air.
_EYES, _ALOFT = (0.5, 2.5), (10.0, 60.0)
# Rays from a road rise or fall by up to this, as a wide lidar's do.
_STEEPEST = np.radians(30)
# The middle of Monaco: the harbour, the Rock, and the tunnels under it and under Monte-Carlo.
MONACO = [mercantile.Tile(x, y, 15) for x in (17059, 17060) for y in (11947, 11948)]


class Agreement(NamedTuple):
    """Distances along each ray by both casters, with `RANGE` for none, and what earth-view hit."""

    ours: Floats
    embree: Floats
    what: Any

    @property
    def agrees(self) -> Bools:
        return np.abs(self.ours - self.embree) <= TOLERANCE

    @property
    def is_compared(self) -> Bools:
        """An obstacle is solid in a plainer shape than is drawn: a fence has no gaps, say."""
        return np.asarray(self.what != "obstacle")

    @property
    def share(self) -> float:
        return float(self.agrees[self.is_compared].mean())


class DrawnScene:
    """Some mesh tiles, read with trimesh and placed with pyproj in metres east, north and up of the first."""

    def __init__(self, earth: Earth, tiles: Sequence[mercantile.Tile]) -> None:
        self.earth, self.tiles = earth, tiles
        west, south, east, north = mercantile.bounds(tiles[0])
        self._frame = _topocentric((south + north) / 2, (west + east) / 2)
        parts = [self._parts(gzip.decompress(earth.place_data.tile("mesh", (x.z, x.x, x.y)))) for x in tiles]
        self.mesh: Any = trimesh.util.concatenate([mesh for own in parts for mesh in own.values()])
        self._roads: Any = trimesh.util.concatenate([own["roads"] for own in parts if "roads" in own])
        self.embree: Any = RayMeshIntersector(self.mesh)

    def positions(self, points: Floats) -> Floats:
        """Rows of latitude, longitude and altitude."""
        east, north, up = points.T
        longitudes, latitudes, altitudes = self._frame.transform(east, north, up, direction="INVERSE")
        return np.column_stack([latitudes, longitudes, altitudes])

    def points(self, positions: Floats) -> Floats:
        return np.column_stack(self._frame.transform(*positions.T[[1, 0, 2]]))

    def street_rays(self, count: int, rng: np.random.Generator, in_tunnels: bool = False) -> Rays:
        """From all over the roads and tracks, with their bridges, or else from their tunnels."""
        level = self._roads.area_faces * (self._roads.face_normals[:, 2] > 0.5)
        chosen = self._roads.triangles[rng.choice(len(level), count, p=level / level.sum())]
        origins = np.einsum("ni,nij->nj", rng.dirichlet([1, 1, 1], count), chosen)
        latitudes, longitudes, altitudes = self.positions(origins).T
        under = self.earth.ground_at(latitude=latitudes, longitude=longitudes, below=altitudes + _EYES[0])
        origins[:, 2] += rng.uniform(*_EYES, count)
        directions = _directions(rng, rng.uniform(-_STEEPEST, _STEEPEST, count))
        is_kept = (under.surface == "tunnel") == in_tunnels
        return self._within(origins[is_kept], directions[is_kept])

    def air_rays(self, count: int, rng: np.random.Generator) -> Rays:
        """Downwards, from all over the tiles."""
        low, high = self.mesh.bounds
        origins, down = rng.uniform(low, high, (count, 3)), np.tile([0.0, 0.0, -1.0], (count, 1))
        origins[:, 2] = high[2] + 1
        origins[:, 2] += rng.uniform(*_ALOFT, count) - self.distances(origins, down, high[2] - low[2])
        return self._within(origins, _directions(rng, -np.arcsin(rng.random(count))))

    def distances(self, origins: Floats, directions: Floats, most: float = RANGE) -> Floats:
        points, rays, _ = self.embree.intersects_location(origins, directions, multiple_hits=False)
        found = np.full(len(origins), most)
        found[rays] = np.linalg.norm(points - origins[rays], axis=1)
        return np.asarray(np.minimum(found, most))

    def compare(self, origins: Floats, directions: Floats) -> Agreement:
        hit = self.earth.line_of_sight(
            self.positions(origins), self.positions(origins + RANGE * directions)
        ).hit
        return Agreement(np.fmin(hit.distance, RANGE), self.distances(origins, directions), hit.what)

    def _within(self, origins: Floats, directions: Floats) -> Rays:
        """The rays that stay clear of the tiles' outer edge, over which a neighbour's buildings may reach."""
        bounds = np.array([mercantile.bounds(tile) for tile in self.tiles])
        corners = np.array([(*bounds.min(axis=0)[1::-1], 0), (*bounds.max(axis=0)[:1:-1], 0)])
        low, high = self.points(corners)[:, :2] + [[RANGE], [-RANGE]]
        ends = np.stack([origins, origins + RANGE * directions])[..., :2]
        is_kept = ((ends > low) & (ends < high)).all(axis=(0, 2))
        return origins[is_kept], directions[is_kept]

    def _parts(self, glb: bytes) -> dict[str, Any]:
        (size,) = struct.unpack_from("<I", glb, 12)
        own = _topocentric(**json.loads(glb[20 : 20 + size])["scenes"][0]["extras"]["origin"])
        scene: Any = trimesh.load_scene(io.BytesIO(glb), "glb", skip_materials=True)
        parts = {}
        for name in (x for x in _PARTS if x in scene.graph.nodes):
            mesh = scene.geometry[scene.graph[name][1]]
            east, up, south = mesh.vertices.T
            vertices = self._frame.transform(*own.transform(east, -south, up, direction="INVERSE"))
            faces = mesh.faces
            if name == "structures":
                faces = faces[~np.isin(mesh.vertex_attributes["_FACADE"][faces[:, 0], 3], _NOT_SOLID)]
            parts[name] = trimesh.Trimesh(np.column_stack(vertices), faces, process=False)
        return parts


def _topocentric(latitude: float, longitude: float) -> pyproj.Transformer:
    return pyproj.Transformer.from_pipeline(
        "+proj=pipeline +ellps=WGS84 +step +proj=cart"
        f" +step +proj=topocentric +lat_0={latitude} +lon_0={longitude}"
    )


def _directions(rng: np.random.Generator, elevations: Floats) -> Floats:
    azimuths, level = rng.uniform(0, 2 * np.pi, len(elevations)), np.cos(elevations)
    return np.column_stack([level * np.sin(azimuths), level * np.cos(azimuths), np.sin(elevations)])


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.audit.rays", description=__doc__)
    parser.add_argument("--rays", type=int, default=200_000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    print("| Rays | Count | End on an obstacle | The others within 5 cm | All |\n|---|---|---|---|---|")
    with open_place("monaco") as earth:
        scene = DrawnScene(earth, MONACO)
        sets = {
            "From the air": scene.air_rays(options.rays, rng),
            "From roads and bridges": scene.street_rays(options.rays, rng),
            "From tunnels": scene.street_rays(options.rays, rng, in_tunnels=True),
        }
        for name, rays in sets.items():
            found = scene.compare(*rays)
            shares = f"{1 - found.is_compared.mean():.1%} | {found.share:.3%} | {found.agrees.mean():.2%}"
            print(f"| {name} | {len(found.ours):,} | {shares} |")


if __name__ == "__main__":
    main()
