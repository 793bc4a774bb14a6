"""Watches ambient cars from outside: by their reported poses, with pyproj and shapely."""

from collections import Counter, defaultdict

import numpy as np
import pyproj
import shapely

from earth_view.catalogue import core_catalogue


class Watch:
    def __init__(self, view, seconds, every=0.5):
        self.counts, self.speeds, self.overlaps = [], [], set()
        self.tracks = defaultdict(list)
        """By car: (time, east, north, altitude, heading, speed), in metres from the view's anchor."""
        self.longest_wait = 0.0
        local = pyproj.Proj(proj="aeqd", lat_0=view.frame.latitude, lon_0=view.frame.longitude, datum="WGS84")
        specs, waits = {name: x.spec for name, x in core_catalogue().types.items()}, Counter()
        for _ in range(round(seconds / every)):
            time, cars = view.step(every).time, view.traffic.cars()
            fields = [
                (
                    x.longitude,
                    x.latitude,
                    x.altitude,
                    x.heading,
                    x.speed,
                    specs[x.type].length,
                    specs[x.type].width,
                )
                for x in cars
            ]
            longitude, latitude, altitude, heading, speed, length, width = np.reshape(fields, (-1, 7)).T
            east, north = local(longitude, latitude)
            signs = np.array([(1, 1), (1, -1), (-1, -1), (-1, 1)]).T[:, :, None] / 2
            corners = east + 1j * north + (signs[0] * width + 1j * signs[1] * length) * np.exp(-1j * heading)
            shapes = shapely.polygons(np.stack([corners.real.T, corners.imag.T], axis=-1))
            for a, b in shapely.STRtree(shapes).query(shapes, "intersects").T:
                if a < b and abs(altitude[a] - altitude[b]) < 2:
                    self.overlaps.add((cars[a].id, cars[b].id))
            for car, *pose in zip(cars, east, north, altitude, heading, speed, strict=True):
                self.tracks[car.id].append((time, *pose))
                waits[car.id] = waits[car.id] + every if car.speed < 0.1 else 0.0
                self.longest_wait = max(self.longest_wait, waits[car.id])
            self.counts.append(len(cars))
            self.speeds.append(speed.mean() if len(cars) else 0.0)

    @property
    def samples(self):
        """The columns of all tracks."""
        return np.concatenate(list(self.tracks.values())).T
