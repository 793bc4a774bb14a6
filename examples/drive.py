"""Follow the lane for twenty seconds, and save the track: `python drive.py [PLACE]`."""

import math
import sys

import pyproj

import earth_view

GLOBE = pyproj.Geod(ellps="WGS84")
SPEED, LOOK_AHEAD = 7.0, 6.0

with earth_view.Earth.open(sys.argv[1] if len(sys.argv) > 1 else "practice") as earth:
    view = earth.view()
    car, metres = view.set_mode("drive", vehicle="sedan"), 0.0
    while car.time < 20:
        longitude, latitude, _ = GLOBE.fwd(car.longitude, car.latitude, math.degrees(car.heading), LOOK_AHEAD)
        lane = earth.nearest_lane(latitude=latitude, longitude=longitude, heading=car.heading)
        bearing = math.radians(GLOBE.inv(car.longitude, car.latitude, lane.longitude, lane.latitude)[0])
        steering = 1.5 * math.sin(bearing - car.heading)
        view.control(throttle=0.5 * (car.speed < SPEED), steering=max(-1, min(steering, 1)))
        car = view.step(0.2)
        metres += 0.2 * car.speed
    view.track.save("drive.geojson")
    print(f"Drove {metres:.0f} m. Wrote drive.geojson")
