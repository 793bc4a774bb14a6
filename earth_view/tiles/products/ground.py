"""The ground tile that solvers read, with its parking bays, moorings and street signs."""

import mercantile
import numpy as np

from earth_view.tiles.content import TileContent, content_of
from earth_view.tiles.sources import Sources
from terrain.arrays import Floats, Records, leftward
from terrain.geodesy.mercator import to_degrees
from terrain.roads.limits import SpeedLimits
from terrain.roads.profiles import Profile
from terrain.sampling.roadside import BAY, MOORING, SIGN, Roadside, bay_ids

# A parked car's attitude is taken from the ground this many metres from its middle, about at its wheels.
_HALF_WHEELBASE, _HALF_TRACK = 1.4, 0.8


def ground(sources: Sources, tile: mercantile.Tile) -> bytes:
    content = content_of(sources, tile)
    return content.ground._replace(**_roadside(content)._asdict()).to_bytes()


def _roadside(content: TileContent) -> Roadside:
    profiles = [profile for profile in content.profiles if profile.road.section.lanes]
    labels = [
        profile.road.feature.tags.get("name") or profile.road.feature.tags.get("ref", "")
        for profile in profiles
    ]
    names, numbers = np.unique(np.array(labels, str), return_inverse=True)
    signs = [
        _signs(profile, number, content.sources.limits)
        for profile, number in zip(profiles, numbers, strict=True)
    ]
    pieces = np.concatenate([np.zeros(0, SIGN), *signs], dtype=SIGN)
    return Roadside(
        _bays(content), pieces, names, content.sources.stop_lines(content.grid), _moorings(content)
    )


def _signs(profile: Profile, name: int, limits: SpeedLimits) -> Records:
    road, points = profile.road, profile.road.stations.points
    signs = np.zeros(len(points) - 1, SIGN)
    (signs["x"], signs["y"]), (signs["east"], signs["north"]) = points[:-1].T, np.diff(points, axis=0).T
    signs["height"] = (profile.heights[:-1] + profile.heights[1:]) / 2
    signs["half_width"], signs["name"] = road.half_width, name
    signs["limits"], signs["inferred"] = zip(
        limits.of(road, "forward"), limits.of(road, "backward"), strict=True
    )
    return signs[~np.isnan(signs["height"])]


def _bays(content: TileContent) -> Records:
    points, below, headings = content.bays[:, :2], content.bays[:, 2] + 1.0, content.bays[:, 3]
    ahead = np.column_stack([np.sin(headings), np.cos(headings)]) / content.grid.scale

    def heights(forward: float, left: float) -> Floats:
        return content.drawn_heights(points + forward * ahead + left * leftward(ahead), below)

    front_left, front_right, rear_left, rear_right = (
        heights(forward * _HALF_WHEELBASE, left * _HALF_TRACK) for forward in (1, -1) for left in (1, -1)
    )
    bays = np.zeros(len(points), BAY)
    bays["id"], bays["heading"] = bay_ids(points), headings
    bays["longitude"], bays["latitude"] = to_degrees(points).T
    bays["height"] = (front_left + front_right + rear_left + rear_right) / 4
    bays["pitch"] = np.arctan((front_left + front_right - rear_left - rear_right) / (4 * _HALF_WHEELBASE))
    bays["roll"] = np.arctan((front_left + rear_left - front_right - rear_right) / (4 * _HALF_TRACK))
    return bays[~np.isnan(bays["height"])]


def _moorings(content: TileContent) -> Records:
    berths, levels = content.landmarks.boats
    points, moorings = np.column_stack([berths["x"], berths["y"]]), np.zeros(len(berths), MOORING)
    moorings["id"], moorings["height"] = bay_ids(points), levels
    moorings["longitude"], moorings["latitude"] = to_degrees(points).T
    for name in ("heading", "length", "beam"):
        moorings[name] = berths[name]
    return moorings
