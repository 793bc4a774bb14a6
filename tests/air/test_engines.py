import math
import time

import numpy as np
import pytest
from pydantic import ValidationError
from pytest import approx

from earth_view import InvalidInputError, NotFoundError
from earth_view.api.opening import ViewRequest
from earth_view.catalogue import core_catalogue
from sim.kinds.aircraft.specs import AirplaneSpec
from tests.support.pilot import Pilot, altitude, bank, rudder
from tests.support.worlds import NORTH, Field

EAST = math.pi / 2
TWIN = core_catalogue().types["twin"].spec
LEFT = TWIN.engines[0].model_dump()


def flying(plain, vehicle="twin", failed=None, **start):
    view = plain.view("fly", 0, -8000, 0.0, vehicle=vehicle, altitude=1000, **start)
    if failed:
        view.vehicles.set_engine_failed(view.vehicle_status().id, failed)
    return Pilot(view)


def turn(status):
    return math.remainder(status.heading, math.tau)


def changed(**fields):
    return AirplaneSpec.model_validate({**TWIN.model_dump(), **fields})


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"engines": None}, "either engine or engines"),
        ({"engine": {"position": (0, 2, 2), "power": 1e5, "spoolTime": 2}}, "either engine or engines"),
        ({"engines": []}, "at least 1 item"),
        ({"engines": [LEFT, LEFT]}, "'left' is used twice"),
        ({"engines": [{**LEFT, "thrustAxis": (0, 0, 0)}]}, "should have a direction"),
    ],
)
def test_a_faulty_list_of_engines_is_refused(fields, cause):
    with pytest.raises(ValidationError, match=cause):
        changed(**fields)


@pytest.mark.parametrize("vehicle", ["twin", "quad"])
def test_symmetric_engines_do_not_yaw_and_perform_as_the_single(plain, vehicle):
    several, single = (flying(plain, x, speed=60).fly(40, altitude(1000), power=1) for x in (vehicle, "p51d"))
    assert turn(several) == approx(0, abs=1e-9)
    assert (*several.position, several.airspeed) == approx((*single.position, single.airspeed), abs=1e-6)
    assert list(single.engines) == ["main"]


def test_a_failed_engine_yaws_the_nose_its_way_and_more_on_a_wider_arm(plain):
    left, right, wide = (
        turn(flying(plain, *case).fly(3, power=1))
        for case in (("twin", "left"), ("twin", "right"), ("wide", "left"))
    )
    assert left < -0.05
    assert right == approx(-left, rel=1e-4)
    assert wide < 1.7 * left


@pytest.mark.parametrize("speed", [70, 110])
def test_the_rudder_holds_it(plain, speed):
    pilot = flying(plain, failed="left", speed=speed)
    assert turn(pilot.fly(20, rudder(0), bank(0), altitude(1000), power=1)) == approx(0, abs=0.07)
    assert np.ptp(pilot.trace("heading", 50)) < 0.01
    assert 0.1 < pilot.view.control().yaw < 1


@pytest.mark.parametrize(("speed", "damping"), [(120, 1.2 * 1.5), (40, 1.2 * 0.5), (8, 1.2 * 0.2)])
def test_the_yaw_rate_follows_moment_inertia_and_damping(speed, damping):
    field = Field()
    plane = field.spawn(TWIN, heading=NORTH, altitude=2000, airspeed=speed)
    plane.engines["failed"][0], plane.engines["rpm"][1] = True, 1.0
    field.run(0.5, power=1)
    thrust = min(7250, 0.85 * 632_000 / speed)
    steady = 2.5 * thrust / (4200 * (11.28**2 + 9.83**2) / 12) / damping
    assert plane.thrust_yaw_rate == approx(steady * (1 - math.exp(-0.5 * damping)), rel=0.02)


def test_the_wheels_damp_uneven_thrust_more():
    field = Field()
    plane = field.spawn(TWIN, heading=NORTH)
    plane.engines["failed"][0], plane.engines["rpm"][1] = True, 1.0
    field.run(3, power=1, engine=True, brake=False)
    assert 0 < plane.thrust_yaw_rate < 0.2 * 2.5 * 7250 / (4200 * (11.28**2 + 9.83**2) / 12)


def test_an_engine_overrides_the_propeller_and_pushes_along_its_own_axis():
    own = {
        "propellerEfficiency": 0.5,
        "minimumPropellerSpeed": 200,
        "staticThrust": 1e5,
        "thrustAxis": (0, 3, 4),
    }
    pushed, gliding = Field(), Field()
    for field, power in ((pushed, 1), (gliding, 0)):
        plane = field.spawn(
            changed(engines=[{**LEFT, "position": (0, 2, 0), **own}]), altitude=900, airspeed=90
        )
        plane.engines["rpm"][0] = 1.0
        pitch = plane.pitch
        field.run(1 / 120, power=power)
    gain = [(pushed.vehicle.state[x] - gliding.vehicle.state[x]) * 120 * 4200 for x in ("vx", "vy")]
    angle = pitch + math.atan2(3, 4)
    assert gain == approx(0.5 * 632_000 / 200 * np.array([math.cos(angle), math.sin(angle)]), rel=1e-6)


def test_the_throttle_sets_power_and_rpm_limits_it_only_while_spooling(plain):
    def power(status):
        return status.engines["main"].thrust * status.airspeed / 0.85 / 1_264_000

    pilot = flying(plain, "p51d", speed=110)
    assert power(pilot.fly(0.2, power=1)) < 0.6
    assert power(pilot.fly(2.5)) == approx(1, rel=0.01)
    cut = pilot.fly(0.1, power=0.3)
    assert power(cut) == approx(0.3, rel=0.01) and cut.rpm > 0.9


def test_an_engine_inherits_the_controls_that_it_omits(plain):
    def thrusts(**controls):
        status = pilot.fly(3, **controls)
        return [x.thrust * status.airspeed / 0.85 / 632_000 for x in status.engines.values()]

    pilot = flying(plain, speed=120)
    assert thrusts(power=0.8, engines={"left": {"power": 0.2}}) == approx([0.2, 0.8], abs=0.01)
    assert pilot.status.rpm == pilot.status.engines["right"].rpm > pilot.status.engines["left"].rpm
    assert pilot.status.rotor_angle == pilot.status.engines["left"].rotor_angle
    assert thrusts(engines={"right": {"enabled": False}}) == approx([0.8, 0], abs=0.01)
    assert thrusts(engine=False, engines={"right": {"enabled": True, "power": 1}}) == [0, 0]
    before = pilot.view.control()
    with pytest.raises(InvalidInputError, match="no engine has the id 'middle'; the ids are left, right"):
        pilot.view.control(power=0.1, engines={"middle": {"power": 1}})
    assert pilot.view.control() == before


def test_a_failure_cuts_thrust_at_once_and_only_a_repair_clears_it(plain):
    pilot = flying(plain, failed="left")
    view, left = pilot.view, pilot.status.engines["left"]
    assert (left.failed, left.thrust) == (True, 0) and left.rpm > 0.4
    assert 0 < pilot.fly(1).engines["left"].rpm < left.rpm
    pilot.fly(1, engine=False)
    pilot.fly(8, engine=True, power=1, engines={"left": {"enabled": True}})
    view.recover()
    left = pilot.fly(1).engines["left"]
    assert (left.failed, left.thrust, left.rpm) == (True, 0, 0)
    view.vehicles.set_engine_failed(pilot.status.id, "left", False)
    engines = pilot.fly(3).engines
    assert engines["left"].thrust == approx(engines["right"].thrust) and not engines["left"].failed


def test_an_unknown_aircraft_or_engine_is_reported(plain):
    view = flying(plain).view
    car = view.vehicles.spawn("van", **plain.sketch.at(0, -8000))
    for vehicle, cause in (
        ("aircraft-9", "no vehicle has the id"),
        (view.vehicle_status().id, "no engine 'main': its engines are left, right"),
        (car, "it is no aircraft"),
    ):
        with pytest.raises(NotFoundError, match=cause):
            view.vehicles.set_engine_failed(vehicle, "main")


def test_at_a_gap_in_the_terrain_it_pauses_and_resumes_with_each_engine_intact(plain, monkeypatch):
    start = {**plain.sketch.at(0, -8000), "heading": EAST}
    live, manual = (
        plain.earth.create_view(ViewRequest(**start, traffic={"density": 0})),
        plain.earth.view(**start),
    )
    with monkeypatch.context() as withheld:
        withheld.setattr(live._world.streamer, "prefetch", lambda bodies: None)
        withheld.setattr(live._world.streamer, "fetch", lambda keys: False)
        for view in (live, manual):
            view.vehicles.set_engine_failed(view.set_mode("fly", vehicle="twin", altitude=2000).id, "left")
            view.control(engines={"right": {"power": 0.9}}, yaw=0.2)
        flown = 0
        while live.world.catch_up(1 / 120) and not live.vehicle_status().waiting_for_terrain:
            flown += 1
        held = live.vehicle_status()
        live.world.catch_up(1.0)
    while (status := live.vehicle_status()).waiting_for_terrain:
        assert (status.position, status.engines) == (held.position, held.engines)
        time.sleep(0.02)
        live.world.catch_up(1 / 120)
    unbroken = manual.step((flown + 1) / 120)
    assert (status.position, status.engines) == (unbroken.position, unbroken.engines)
    assert status.time > unbroken.time + 1
