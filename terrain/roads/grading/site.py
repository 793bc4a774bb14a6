"""What is known of the ground under a road network, and how far that can be trusted."""

from typing import NamedTuple

import numpy as np

from terrain.arrays import Bools, Floats, cross, lengths, smoothstep, unit
from terrain.layout import BRIDGE, TUNNEL
from terrain.roads.network import Network
from terrain.sources.osm.measures import parse_elevation

# A road keeps this many metres above the water beside it.
FREEBOARD = 0.8
# In metres: the error of the best DEM under a road. Bumps are smoothed against that.
LEAST_DOUBT = 0.4
# As shares of a pixel: the noise in heights, and how far aside the height that a pixel gives may lie.
_NOISE, _SMEAR = 0.012, 0.25
# In metres: how far a road may be drawn from its bench. A DEM that shows the bench is level across it.
_MISPLACEMENT = 7.0
# The error of the roofs and trees that were taken off, as a share of their height.
_CLUTTER_ERROR = 0.25
# Slopes are averaged over this many edges, since a DEM errs most at the foot and the brow of a steep one.
_SLOPE_EDGES = 6
# The DEM counts for less within this many metres of a bridge or tunnel.
_APPROACH = 50.0
# An `ele` tag is believed within so many doubts and metres of the DEM. On a longer way it says too little.
_ELE_DOUBTS, _ELE_SLACK, _LONGEST_LEVEL_WAY = 2.0, 1.0, 200.0
# A quay is believed under a DEM that is so many of its pixels higher. Beyond that it is a cliff top.
_QUAY_PIXELS = (0.25, 0.4)


class Site(NamedTuple):
    """What lies at each vertex."""

    ground: Floats
    water: Floats
    """The level of water at or close to the vertex, or NaN."""
    is_wet: Bools
    """The water is right over or under it."""
    overhead: Floats
    """The level of the water on an aqueduct that crosses there, or NaN."""
    slope: Floats
    """The ground's rise per metre to the east and the north."""
    pixel: Floats
    """The DEM's, in metres."""
    cleared: Floats
    """The height of the roofs and trees that were taken off the DEM."""
    quay: Floats
    """The greatest height of a street so near a town's waterfront, or NaN."""
    ele: Floats
    """A height that the map gives, or NaN."""


def doubt_of(network: Network, site: Site) -> Floats:
    """The standard error of the ground as a road's height, in metres."""
    ahead = unit(np.diff(network.points[network.edges], axis=1)[:, 0])
    slopes = site.slope[network.edges].mean(axis=1)
    steepness, across = (
        network.averaged(x, _SLOPE_EDGES) for x in (lengths(slopes), np.abs(cross(ahead, slopes)))
    )
    errors = (
        _NOISE * site.pixel,
        _SMEAR * site.pixel * steepness,
        _MISPLACEMENT * across,
        _CLUTTER_ERROR * site.cleared,
    )
    return np.asarray(np.sqrt(LEAST_DOUBT**2 + np.square(errors).sum(axis=0)))


def clear_of(network: Network, is_structure: list[bool]) -> Floats:
    """From 0 to 1. A DEM shows the hillside at a portal and the valley at an abutment, and not the road."""
    return smoothstep(0.0, _APPROACH, network.distances_from(network.touches(is_structure))) ** 2


def believed_heights(network: Network, site: Site, doubt: Floats) -> Floats:
    """From `ele` tags, and NaN where there is none that is plausible."""
    heights = np.where(network.on_ground, site.ele, np.nan)
    for road, vertices in zip(network.roads, network.vertices_of, strict=True):
        if (
            "ele" in road.feature.tags
            and road.surface != TUNNEL
            and road.stations.chainage[-1] < _LONGEST_LEVEL_WAY
        ):
            tagged = parse_elevation(road.feature.tags["ele"])
            heights[vertices[len(vertices) // 2]] = np.nan if tagged is None else tagged
    return np.where(np.abs(heights - site.ground) < _ELE_DOUBTS * doubt + _ELE_SLACK, heights, np.nan)


def belief_in_quays(network: Network, site: Site) -> Floats:
    """From 0 to 1. A coarse pixel at a waterfront has the houses and the hill behind it too."""
    excess = np.nan_to_num(site.ground - site.quay, nan=np.inf) / np.maximum(site.pixel, 1e-9)
    off_bridges = clear_of(network, [road.surface == BRIDGE for road in network.roads])
    return (1 - smoothstep(*_QUAY_PIXELS, np.minimum(excess, 1.0))) * off_bridges * network.on_ground
