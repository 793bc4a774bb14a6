"""Take a passenger out on a ferry: `python ferry.py [PLACE]`."""

import math
import sys

import earth_view

with earth_view.Earth.open(sys.argv[1] if len(sys.argv) > 1 else "practice") as earth:
    view = earth.view()
    passenger = view.set_mode("walk")
    ferry = view.vehicles.spawn_near(
        "passenger-ferry", latitude=passenger.latitude, longitude=passenger.longitude
    )
    view.vehicles.when_placed(ferry)
    # It lies off the shore, so `force` stands in for a tender.
    seat = next(x.id for x in earth_view.vehicle_types()["passenger-ferry"].seats if x.role == "passenger")
    view.vehicles.board(ferry, seat=seat, force=True)
    start = view.actors.status("player")
    view.vehicles.control(ferry, throttle=0.8, anchor=False)
    view.step(30.0)
    end = view.actors.status("player")
    print(f"Carried {math.dist(start.position, end.position):.0f} m in the seat {end.seat}")
