"""What the tests of shared worlds say of their players."""

import math

import pyproj

EAST, WEST = math.pi / 2, -math.pi / 2
GEOD = pyproj.Geod(ellps="WGS84")


def metres(a, b):
    return GEOD.inv(a.longitude, a.latitude, b.longitude, b.latitude)[2]
