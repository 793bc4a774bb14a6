"""An open sketch, asked about in the sketch's own metres."""

import gzip
import json

import mercantile
import numpy as np


class Visit:
    def __init__(self, sketch, earth):
        self.sketch, self.earth = sketch, earth

    def ground(self, east, north, below=None):
        return self.earth.ground_at(**self._at(east, north), below=below)

    def height(self, east, north, below=None):
        return self.ground(east, north, below).height

    def water(self, east, north):
        return self.earth.water_at(**self._at(east, north))

    def view(self, mode, east, north, heading, **more):
        view = self.earth.view(**self.sketch.at(east, north), heading=heading)
        view.set_mode(mode, **more)
        return view

    def where(self, status):
        return self.sketch.local(status.latitude, status.longitude)

    def track(self, view, seconds, **controls):
        """(east, north, altitude), ten times a second."""
        view.control(**controls)
        states = [view.step(0.1) for _ in range(round(10 * seconds))]
        return np.transpose([(*self.where(status), status.altitude) for status in states])

    def features(self, product, east, north, zoom=15):
        tile = mercantile.tile(*reversed(self.sketch.at(east, north).values()), zoom)
        data = self.earth.place_data.tile(product, (tile.z, tile.x, tile.y))
        return json.loads(gzip.decompress(data))["features"]

    def _at(self, east, north):
        return self.sketch.at(*(np.array(values, float) for values in np.broadcast_arrays(east, north)))
