"""A trial of pedestrians in traffic, judged by the poses that a view reports, and by none of their code."""

from collections import Counter
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
import pyproj
import shapely
import typer

from earth_view import Earth, View
from earth_view.catalogue import core_catalogue
from terrain.arrays import Floats

# Seconds between looks.
_LOOK = 0.25
# In metres: half a person's width, how far above or below one a car can touch, and how far off the ground
# feet may be.
_RADIUS, _SAME_LEVEL, _OFF_GROUND = 0.2, 1.5, 0.25
# In m/s.
_STANDING = 0.1
_CORNERS = np.array([1 + 1j, 1 - 1j, -1 - 1j, -1 + 1j]) / 2


class PedestrianTrial(NamedTuple):
    people: float
    """At a time, on average."""
    kilometres: float
    crossings: int
    longest_wait: float
    """Of a person."""
    longest_hold: float
    """Of a car."""
    contacts: list[tuple[float, float]]
    """The latitude and longitude of each."""
    off_ground: float
    """The share of all poses."""


def run_trial(earth: Earth, view: View, seconds: float) -> PedestrianTrial:
    local = pyproj.Proj(proj="aeqd", lat_0=view.frame.latitude, lon_0=view.frame.longitude, datum="WGS84")
    poses, contacts, crossing = list[Floats](), dict[tuple[str, str], tuple[float, float]](), set[str]()
    standing, longest, crossings = Counter[str](), Counter[str](), 0
    looks, specs = round(seconds / _LOOK), {name: x.spec for name, x in core_catalogue().types.items()}
    for _ in range(looks):
        view.step(_LOOK)
        people, cars = view.traffic.pedestrians(), view.traffic.cars()
        poses.append(np.reshape([(x.latitude, x.longitude, x.altitude, x.speed) for x in people], (-1, 4)))
        rows = [
            (x.longitude, x.latitude, x.heading, specs[x.type].length, specs[x.type].breadth) for x in cars
        ]
        outlines = _outlines(np.reshape(rows, (-1, 5)), local)
        points = shapely.points(*local(poses[-1][:, 1], poses[-1][:, 0]))
        for i, k in shapely.STRtree(outlines).query(points, "dwithin", _RADIUS).T:
            if abs(people[i].altitude - cars[k].altitude) < _SAME_LEVEL:
                contacts[people[i].id, cars[k].id] = people[i].latitude, people[i].longitude
        before, crossing = crossing, {x.id for x in people if x.state == "crossing"}
        crossings += len(crossing - before)
        standing = Counter({x.id: standing[x.id] + 1 for x in (*people, *cars) if x.speed < _STANDING})  # type: ignore[attr-defined]
        for name, count in standing.items():
            kind = name.split("-")[0]
            longest[kind] = max(longest[kind], count)
    latitude, longitude, altitude, speed = np.concatenate(poses).T
    ground = earth.ground_height(latitude=latitude, longitude=longitude, below=altitude + 1.0)
    return PedestrianTrial(
        len(speed) / looks,
        float(speed.sum()) * _LOOK / 1000,
        crossings,
        longest["pedestrian"] * _LOOK,
        longest["traffic"] * _LOOK,
        list(contacts.values()),
        float(np.mean(np.abs(ground - altitude) > _OFF_GROUND)),
    )


def _outlines(cars: Floats, local: pyproj.Proj) -> Floats:
    """Of rows of longitude, latitude, heading, length and width."""
    east, north = local(cars[:, 0], cars[:, 1])
    offsets = _CORNERS.real * cars[:, 4:] + 1j * _CORNERS.imag * cars[:, 3:4]
    corners = (east + 1j * north)[:, None] + offsets * np.exp(-1j * cars[:, 2:3])
    return np.asarray(shapely.polygons(np.stack([corners.real, corners.imag], axis=-1)))


def main(
    place: Path,
    at: Annotated[list[str], typer.Argument(help="The latitude,longitude of each spot to watch.")],
    minutes: float = 10.0,
    seed: int = 0,
) -> None:
    """Watch the pedestrians and the cars about some spots, at the default densities."""
    with Earth.open(place, offline=True, workers=1) as earth:
        for spot in at:
            latitude, longitude = map(float, spot.split(","))
            traffic = {"radius": 300, "ferries": False, "seed": seed}
            view = earth.view(latitude=latitude, longitude=longitude, traffic=traffic)
            print(spot, run_trial(earth, view, 60 * minutes), flush=True)


if __name__ == "__main__":
    typer.run(main)
