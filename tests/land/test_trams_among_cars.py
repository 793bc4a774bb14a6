"""Trams and cars that cannot pass each other, judged by the audit from what a page is sent."""

import math
from itertools import pairwise

import numpy as np
import pytest

from benchmarks.audit.traffic import judge
from tests.support.places import Sketch, line

NO_SIGNALS = np.zeros((0, 2))


@pytest.fixture(scope="module")
def town(tmp_path_factory, visit):
    """Trams run east down the very middle of the street that parts two blocks, and so over both its lanes."""
    sketch = Sketch(tmp_path_factory.mktemp("trams"))
    sketch.write_dem(100.0, bounds=(-800, -200, 800, 200))
    for start, end in pairwise([(-60, -90), (60, -90), (60, 90), (-60, 90), (-60, -90)]):
        sketch.way(line(start, end, 30), highway="tertiary")
    sketch.way(line((-60, 0), (60, 0), 30), highway="tertiary")
    sketch.way(line((-790, 0.2), (790, 0.2)), railway="tram", oneway="yes")
    return visit(sketch)


def assert_all_went_well(trial):
    assert not (trial.contacts or trial.vanished or trial.gridlocks)


def test_a_tram_and_oncoming_cars_take_turns_in_one_street(town):
    view = town.earth.view(**town.sketch.at(0, 30), traffic={"density": 20, "radius": 560})
    trial = judge(town.earth, view, NO_SIGNALS, 240)
    assert_all_went_well(trial)
    assert trial.tram_kilometres > 1.2 and trial.longest_wait < 100


@pytest.mark.long
def test_an_autopilot_and_trams_take_turns_in_one_street(town):
    view = town.view("drive", 61.5, -40, 0.0)
    view.traffic.set(density=5, radius=150)
    trams_that_met_it = set()
    for goal in [(-40, 1.5), (-61.5, -60), (61.5, -40)] * 4:
        view.go_to(**town.sketch.at(*goal))
        while (status := view.step(1.0)).autopilot.state == "following":
            assert status.time < 1200
            for name, _, _, *position in (x[:5] for x in view.crowd()["rows"] if x[1] == "tram-cab"):
                if status.speed < 0.1 and math.dist(town.sketch.local(*position), town.where(status)) < 25:
                    trams_that_met_it.add(name.split("-")[1])
        assert (status.autopilot.state, status.contacts) == ("arrived", 0)
    assert trams_that_met_it
