"""The single trees and the rows of the map, in the form that `terrain.scenery.trees` describes."""

from collections.abc import Sequence

import numpy as np
import shapely
from scipy.spatial import cKDTree

from terrain.arrays import Floats
from terrain.geodesy.mercator import to_degrees
from terrain.landmarks.siting import Siting
from terrain.scenery.parts import chance
from terrain.scenery.trees import PALM, trunk_radii
from terrain.sources.osm.features import Feature, Tags
from terrain.sources.osm.measures import parse_length

# In metres: the heights of a tree that the map gives none, those that are believed, and a row's spacing.
_USUAL, _BELIEVED, _ROW_SPACING = (7.0, 13.0), (1.0, 60.0), 9.0
_NAME_KEYS = "leaf_type", "genus", "species", "taxon", "type"
_PALMS = {
    "palm",
    "arecaceae",
    "areca",
    "phoenix",
    "washingtonia",
    "cocos",
    "trachycarpus",
    "chamaerops",
    "sabal",
}
_PALMS |= {"butia", "syagrus", "roystonea", "livistona", "elaeis"}
_CONIFERS = {
    "needleleaved",
    "conifer",
    "picea",
    "abies",
    "pinus",
    "larix",
    "cedrus",
    "cupressus",
    "taxus",
    "thuja",
}
# This share of the trees of no stated kind are palms: in lowland up to the first latitude, and up to the
# second in a tile where some palm is mapped.
_PALM_SHARE, _TROPICS, _MILD, _LOWLAND = 0.4, 26.0, 45.0, 400.0
# Trunks find room in two sizes, of these radii in metres.
_SLIM, _STOUT = 0.35, 1.4


def mapped_trees(siting: Siting, nodes: Sequence[Feature], rows: Sequence[Feature]) -> Floats:
    """Those in and just about the tile. One in a lane moves to the verge, or failing that is left out."""
    points, tags = _spots([x for x in nodes if x.tags.get("natural") == "tree"], rows, siting.grid.scale)
    near = np.flatnonzero(siting.is_near(points))
    if not len(near):
        return np.zeros((0, 4))
    points, tags = points[near], [tags[i] for i in near]
    seeds = np.rint(points * 8).astype(np.int64) @ (1, 2**31)
    heights = np.array([parse_length(own.get("height"), *_BELIEVED) or np.nan for own in tags])
    heights = np.where(np.isnan(heights), np.interp(chance(seeds, 1), (0, 1), _USUAL), heights).round(1)
    feet, has_room = np.zeros((len(points), 3)), np.zeros(len(points), bool)
    is_slim = trunk_radii(heights) <= _SLIM
    for chosen, radius in ((is_slim, _SLIM), (~is_slim, _STOUT)):
        feet[chosen], has_room[chosen] = siting.feet(points[chosen], radius, is_dry=True)
    kinds = np.array([_kind(own) for own in tags])
    latitude = abs(to_degrees(siting.grid.centre)[1])
    is_warm = (latitude < (_MILD if "palm" in kinds else _TROPICS)) & (feet[:, 2] < _LOWLAND)
    is_palm = (kinds == "palm") | ((kinds == "") & is_warm & (chance(seeds, 2) < _PALM_SHARE))
    is_conifer = (kinds == "conifer") | ((kinds == "mixed") & (chance(seeds, 2) < 0.5))
    return np.column_stack([feet, np.where(is_conifer, -heights, heights + PALM * is_palm)])[has_room]


def _spots(singles: Sequence[Feature], rows: Sequence[Feature], scale: float) -> tuple[Floats, list[Tags]]:
    """A row leaves out the trees that are also mapped one by one."""
    points, tags = [shapely.get_coordinates([x.shape for x in singles])], [x.tags for x in singles]
    mapped = cKDTree(points[0])
    for row in rows:
        shares = np.linspace(0, 1, max(round(row.shape.length * scale / _ROW_SPACING), 1) + 1)
        spots = shapely.line_interpolate_point(
            row.shape, shares[: -1 if row.shape.is_closed else None], normalized=True
        )
        own = shapely.get_coordinates(spots)
        points.append(own[mapped.query(own)[0] * scale > _ROW_SPACING / 2])
        tags += [row.tags] * len(points[-1])
    return np.concatenate(points), tags


def _kind(tags: Tags) -> str:
    """`palm`, `conifer`, `mixed`, `broadleaf`, or nothing if the map does not say."""
    names = {word for key in _NAME_KEYS if key in tags for word in tags[key].lower().split()[:1]}
    if names & _PALMS:
        return "palm"
    return "conifer" if names & _CONIFERS else "mixed" if "mixed" in names else "broadleaf" * bool(names)
