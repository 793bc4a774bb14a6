"""Triangles cut along the boundaries of convex regions. A corner is a position and then a normal."""

import numpy as np
from numpy.typing import NDArray

from .regions import Floats, Region

Polygon = list[Floats]

# A corner this close to a cutting plane, in metres, lies on it: cutting there would leave a sliver.
ON_PLANE = 1e-5


def partition(faces: Floats, regions: list[Region]) -> list[Floats]:
    """The triangles in each region and in no earlier one, followed by those in none."""
    clear = np.all([_clear_of(faces, region) for region in regions], axis=0)
    # Pieces stay polygons until the last cut, which makes far fewer triangles.
    rest = [list(face) for face in faces[~clear]]
    groups = []
    for region in regions:
        cuts = [_split(polygon, region) for polygon in rest]
        groups.append(_triangles([inside for inside, _ in cuts]))
        rest = [polygon for _, offcuts in cuts for polygon in offcuts]
    return [*groups, np.concatenate([faces[clear], _triangles(rest)])]


def _clear_of(faces: Floats, region: Region) -> NDArray[np.bool_]:
    """Whether each triangle lies wholly outside one of the region's planes."""
    depths = faces[..., :3] @ region.planes[:, :3].T - region.planes[:, 3]
    return np.asarray((depths.max(axis=1) < ON_PLANE).any(axis=1))


def _split(polygon: Polygon, region: Region) -> tuple[Polygon, list[Polygon]]:
    """The part inside the region, which may be empty, and the pieces outside it."""
    inside, offcuts = polygon, []
    for plane in region.planes:
        offcut, inside = _bisect(inside, plane)
        if not inside:
            return [], [polygon]
        if offcut:
            offcuts.append(offcut)
    return inside, offcuts


def _bisect(polygon: Polygon, plane: Floats) -> tuple[Polygon, Polygon]:
    """The parts of a convex polygon outside and inside a plane (Sutherland and Hodgman)."""
    depths = (np.array(polygon)[:, :3] @ plane[:3] - plane[3]).tolist()
    if max(depths) < ON_PLANE:
        return polygon, []
    if min(depths) > -ON_PLANE:
        return [], polygon
    outside, inside = [], []
    for index, (corner, depth) in enumerate(zip(polygon, depths, strict=True)):
        last, last_depth = polygon[index - 1], depths[index - 1]
        if min(depth, last_depth) < -ON_PLANE and max(depth, last_depth) > ON_PLANE:
            crossing = last + (corner - last) * last_depth / (last_depth - depth)
            outside.append(crossing)
            inside.append(crossing)
        if depth <= ON_PLANE:
            outside.append(corner)
        if depth >= -ON_PLANE:
            inside.append(corner)
    return outside, inside


def _triangles(polygons: list[Polygon]) -> Floats:
    fans = [(polygon[0], polygon[n - 1], polygon[n]) for polygon in polygons for n in range(2, len(polygon))]
    return np.array(fans, dtype=float).reshape(-1, 3, 6)
