"""Fly a climbing turn, and plot the track and the height profile: `python flight.py [PLACE]`."""

import sys

import numpy as np
from matplotlib.figure import Figure

import earth_view

with earth_view.Earth.open(sys.argv[1] if len(sys.argv) > 1 else "practice") as earth:
    view = earth.view()
    view.set_mode("fly", vehicle="p51d", power=1.0)
    # The stick commands rates, so a short push leaves it banked, and a short pull leaves it climbing.
    for seconds, roll, pitch in ((3.0, 0.0, 0.0), (0.6, 1.0, 0.2), (25.0, 0.0, 0.08)):
        view.control(roll=roll, pitch=pitch)
        view.step(seconds)
    track = view.track.points()
    ground = earth.ground_height(latitude=track.latitude, longitude=track.longitude)
    view.track.save("flight.gpx")

figure = Figure(figsize=(10, 4), layout="constrained")
above, aside = figure.subplots(1, 2)
above.plot(track.longitude, track.latitude)
above.set(
    title="Track", xlabel="Longitude", ylabel="Latitude", aspect=1 / np.cos(np.radians(track.latitude[0]))
)
above.ticklabel_format(useOffset=False)
above.locator_params(nbins=4)
aside.plot(track.time, track.altitude)
aside.fill_between(track.time, ground, color="tan")
aside.set(title="Height profile", xlabel="Seconds", ylabel="Metres above sea level")
figure.savefig("flight.png")
print(f"Climbed {track.altitude[-1] - track.altitude[0]:.0f} m. Wrote flight.png and flight.gpx")
