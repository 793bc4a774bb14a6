import math

import numpy as np
import pytest
from pytest import approx

from earth_view import RefusedError
from tests.support.pilot import Pilot, bank, climb

NORTH, EAST = 0.0, math.pi / 2
both_scales = pytest.mark.parametrize("scale", [1, 0.09])


def launched(plain, east=-9000, north=-8000, heading=EAST, **start):
    return Pilot(plain.view("fly", east, north, heading, vehicle="stunt-plane", **start))


def gallery(pilot, part):
    return np.array(pilot.view.report.scene["gallery"][part])


@both_scales
def test_launches_cruising_just_above_the_ground(plain, scale):
    pilot = launched(plain, scale=scale)
    first, later = pilot.status, pilot.fly(10)
    assert (first.power, first.scale, first.phase) == (0.6, scale, "flying")
    assert 2 < first.altitude_agl < 15
    assert (later.airspeed, later.speed / scale) == approx((77, 77), abs=1)
    assert later.altitude == approx(first.altitude, abs=2 * scale)


def test_launches_high_enough_for_what_lies_just_ahead(plain):
    over, short = (launched(plain, 0, 2700, NORTH, scale=scale) for scale in (1, 0.09))
    assert 80 < over.status.altitude < 95 and not over.fly(8).crashed
    assert short.status.altitude < 25


def test_it_loops_and_rolls(plain):
    pilot = launched(plain, altitude=200)
    first = pilot.status
    pilot.fly(15, until=lambda s: abs(s.roll) > 3 and s.pitch < 0.1, pitch=1, power=1)
    assert pilot.status.altitude > 280 and math.cos(pilot.status.heading - first.heading) < -0.99
    last = pilot.fly(15, until=lambda s: abs(s.roll) < 0.1 and s.pitch > -0.1)
    assert (last.heading, last.altitude) == (approx(first.heading, abs=0.01), approx(200, abs=70))
    assert pilot.trace("pitch").max() > 1.5 and not pilot.trace("stalled").any()
    pilot.fly(0.5, pitch=0)
    pilot.fly(3, roll=1)
    assert np.ptp(np.unwrap(pilot.trace("roll", 30))) > math.tau


def test_it_flies_alike_at_both_scales(plain):
    ends = []
    for scale in (1, 0.09):
        pilot = launched(plain, altitude=1500, scale=scale)
        origin = pilot.status.position
        for pitch, roll, yaw, power in np.random.default_rng(8).uniform((-0.3, -1, -1, 0), 1, (6, 4)):
            last = pilot.fly(1.5, pitch=pitch, roll=roll, yaw=yaw, power=power)
        ends.append((*np.subtract(last.position, origin) / scale, last.airspeed, last.pitch, last.roll))
    assert ends[1] == approx(ends[0], abs=1e-6) and math.hypot(*ends[0][:3]) > 100


@both_scales
def test_a_shallow_upright_touchdown_rolls_and_then_has_landed(plain, scale):
    pilot = launched(plain, altitude=20 + 8 * scale, scale=scale, speed=40)
    rolling = pilot.fly(
        30,
        lambda s: climb(-1.5)(s.model_copy(update={"vertical_speed": s.vertical_speed / scale})),
        until=lambda s: s.grounded,
        power=0,
    )
    assert rolling.phase == "rolling"
    assert pilot.fly(20, pitch=0, brake=True).phase == "landed"
    assert pilot.status.altitude == approx(20)


@both_scales
def test_a_crash_says_what_it_was(plain, scale):
    assert launched(plain, scale=scale).fly(5, pitch=-0.4).impact in ("hard landing", "terrain")
    pilot = launched(plain, 0, 2960, NORTH, altitude=40, scale=scale)
    wreck = pilot.fly(6)
    assert (wreck.phase, wreck.impact, wreck.speed) == ("crashed", "structure", 0)
    with pytest.raises(RefusedError, match="a wreck cannot fire"):
        pilot.view.fire_missile()
    assert plain.where(wreck)[1] == approx(2990 - 2 * scale, abs=1.2 * scale + 0.05)


@both_scales
def test_the_guns_spend_rounds_and_pop_the_balloon_ahead(plain, scale):
    pilot = launched(plain, altitude=100, scale=scale)
    assert pilot.fly(1, guns=True).weapons.rounds == approx(240 - 14, abs=1)
    assert pilot.fly(2).weapons.score == 1
    assert (gallery(pilot, "targets")[:, -1] == 0).sum() >= 8, "another has taken its place"


def test_a_missile_homes_and_there_are_only_six(plain):
    pilot = launched(plain, altitude=100)
    pilot.fly(0.5, yaw=0.3)
    assert pilot.view.fire_missile().weapons.missiles == 5
    assert pilot.fly(4.5, bank(0), yaw=0).weapons.score == 1
    for _ in range(5):
        pilot.view.fire_missile()
    with pytest.raises(RefusedError, match="no missiles left"):
        pilot.view.fire_missile()


@both_scales
def test_a_ring_refills_both_and_reappears_farther_on(plain, scale):
    pilot = launched(plain, altitude=100, scale=scale)
    ring = gallery(pilot, "targets")[0]
    pilot.view.fire_missile()
    spent = pilot.fly(2, guns=True) and pilot.fly(3, guns=False)
    assert spent.weapons.rounds < 220 and spent.weapons.missiles == 5
    full = pilot.fly(2)
    assert (full.weapons.rounds, full.weapons.missiles) == (240, 6)
    again = gallery(pilot, "targets")[0]
    assert again[0] != ring[0] and again[1] > 400 * scale


@both_scales
def test_targets_hang_clear_of_the_ground_and_no_higher_beside_a_tower(plain, scale):
    pilot = launched(plain, 16, 3000 - 450 * scale, NORTH, scale=scale)
    _, _, up, _, radius, *_ = gallery(pilot, "targets").T
    assert (pilot.status.altitude + up - radius).min() > 20 - 0.05
    assert scale == 1 or up[0] == approx(0, abs=0.05)


def test_the_guns_run_dry(plain):
    pilot = launched(plain, altitude=400)
    pilot.fly(0.3, roll=1)
    assert pilot.fly(20, bank(0.9), climb(0), guns=True).weapons.rounds == 0
    assert len(gallery(pilot, "shots")) == 0


@pytest.mark.parametrize(
    ("start", "face"), [((0, 2700, 50), 2990), ((0, 5300, 250), None)], ids=["building", "hill"]
)
def test_shots_stop_at_buildings_and_terrain(plain, start, face):
    pilot = launched(plain, *start[:2], NORTH, altitude=start[2])
    plane = pilot.fly(1.2, guns=True)
    _, east, up, south, _ = gallery(pilot, "bursts").T
    north, height = plain.where(plane)[1] - south, plane.altitude + up
    assert len(north) > 3
    assert (
        north == approx(face + 1, abs=1.1) if face else height == approx(plain.height(east, north), abs=1.5)
    )
    assert (plain.where(plane)[1] - gallery(pilot, "shots")[:, 3]).max() < north.max()


def test_only_a_type_that_lists_weapons_has_them(plain):
    view = plain.view("fly", 0, -8000, EAST)
    assert view.vehicle_status().weapons is None
    for fire in (view.fire_missile, lambda: view.control(guns=True)):
        with pytest.raises(RefusedError, match=r"has none|nothing that has weapons"):
            fire()
