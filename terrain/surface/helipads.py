"""Helipads that are mapped within a building, and so lie on its roof."""

from collections.abc import Sequence

import numpy as np
import shapely

from terrain.arrays import Geometry
from terrain.sources.osm.features import Feature, FeatureKind
from terrain.sources.osm.source import Queryable
from terrain.surface.building_parts import Volume


def is_rooftop_pad(paving: Feature, index: Queryable) -> bool:
    if paving.tags.get("aeroway") != "helipad":
        return False
    middle = paving.shape.centroid
    under = (
        x
        for kind in (FeatureKind.BUILDING, FeatureKind.BUILDING_PART)
        for x in index.query(kind, middle.bounds)
    )
    return any(building.shape.intersects(middle) for building in under)


def rooftop_pads(volumes: Sequence[Volume], index: Queryable) -> dict[int, Geometry]:
    """Return the helipad of each volume that has one over its middle, by the volume's number."""
    if not volumes:
        return {}
    shapes = np.array([volume.feature.shape for volume in volumes], object)
    west, south, east, north = shapely.total_bounds(shapes)
    pads: dict[int, list[Geometry]] = {}
    for paving in index.query(FeatureKind.PAVING, (west, south, east, north)):
        if paving.tags.get("aeroway") == "helipad":
            under = np.flatnonzero(shapely.intersects(shapes, paving.shape.centroid)).tolist()
            if under:
                pads.setdefault(max(under, key=lambda i: volumes[i].height), []).append(paving.shape)
    return {number: shapely.union_all(own) for number, own in pads.items()}
