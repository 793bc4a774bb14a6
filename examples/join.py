"""Drive among people: `python join.py LINK [SECONDS]`, with the link that Invite gives.

It takes a van, and keeps sending it by autopilot to whichever other player is nearest.
"""

import sys
import time
from contextlib import suppress

import pyproj

import earth_view

GLOBE = pyproj.Geod(ellps="WGS84")
# In metres: it stays where it is while a player is this near.
NEAR = 30.0

if len(sys.argv) < 2:
    sys.exit(__doc__)
seconds = float(sys.argv[2]) if len(sys.argv) > 2 else 120.0

with earth_view.join(sys.argv[1], name="Robot") as view:
    van = view.set_mode("drive", vehicle="van")
    end = van.time + seconds
    while van.time < end:
        others = [
            (GLOBE.inv(van.longitude, van.latitude, x.longitude, x.latitude)[2], x.latitude, x.longitude)
            for x in view.players()
            if x.player != view.player and not x.away
        ]
        is_busy = van.autopilot and van.autopilot.state == "following"
        if others and not is_busy and min(others)[0] > NEAR:
            # There may be no road to that player.
            with suppress(earth_view.RefusedError):
                view.go_to(latitude=min(others)[1], longitude=min(others)[2])
        if view.clock == "manual":
            view.step(1.0)
        else:
            time.sleep(1.0)
        van = view.vehicle_status()
    print(f"Drove {van.odometer:.0f} m among {len(view.players()) - 1} others")
