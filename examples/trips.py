"""Drive random trips through traffic on Dask, into one table: `python trips.py [PLACE] [--trips 1000]`."""

import argparse
import os
from typing import Any

import distributed
import pandas as pd

import earth_view

# The cars of a batch share the streets. The table is the same on any number of workers.
BATCH = 25
# In seconds. A car that has not arrived by then is reported as it stands.
LONGEST = 1800.0


def drive(place: str, first: int, count: int, radius: float) -> list[dict[str, Any]]:
    """Return a row for each of some trips between random lanes near the place's home."""
    with earth_view.Earth.open(place, workers=1) as earth:
        fleet, spare = earth.fleet(traffic={"density": 4, "seed": first}), earth.fleet()
        cars = fleet.scatter("sedan", count, radius=radius, seed=2 * first)
        goals = spare.states(spare.scatter("sedan", count, radius=radius, seed=2 * first + 1))
        rows = []

        def finish(car: Any, state: str, problem: str | None) -> None:
            totals = {"distance": car.odometer, "time": fleet.time, "energy": car.energy}
            outcome = {"contacts": car.contacts, "state": state, "problem": problem}
            rows.append({"trip": first + car.id, **totals, **outcome})
            fleet.remove(car.id)

        for car, goal in zip(fleet.states(cars), goals, strict=True):
            try:
                fleet.go_to(car.id, latitude=goal.latitude, longitude=goal.longitude)
            except earth_view.RefusedError as refusal:
                finish(car, "refused", str(refusal))
        while len(fleet):
            fleet.step(1.0)
            for car, trip in zip(fleet.states(), fleet.autopilots(), strict=True):
                if trip and (trip.state == "arrived" or fleet.time >= LONGEST):
                    finish(car, trip.state, trip.problem)
        return rows


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("place", nargs="?", default="practice", help="each worker must be able to open it")
    parser.add_argument("--trips", type=int, default=1000)
    parser.add_argument("--radius", type=float, default=1000.0, help="metres from the place's home")
    parser.add_argument("--scheduler", help="a Dask cluster's address; by default this machine does the work")
    options = parser.parse_args()

    firsts = range(0, options.trips, BATCH)
    local = {"n_workers": min(len(firsts), os.cpu_count() or 1), "threads_per_worker": 1}
    with distributed.Client(options.scheduler, **({} if options.scheduler else local)) as client:
        jobs = [
            client.submit(drive, options.place, first, min(BATCH, options.trips - first), options.radius)
            for first in firsts
        ]
        table = pd.DataFrame([row for rows in client.gather(jobs) for row in rows])

    table = table.set_index("trip").sort_index()
    table.to_csv("trips.csv")
    print(table.groupby("state")[["distance", "time", "energy", "contacts"]].mean().round(1))
    print(f"Arrived: {(table.state == 'arrived').sum()} of {len(table)}. Wrote trips.csv")
