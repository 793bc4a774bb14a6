"""The contract of a kind, run on each registered one and on the example of docs/extending.md."""

import json
import math
import pickle
import re
from pathlib import Path
from typing import Literal
from unittest import mock

import numpy as np
import pytest
from pydantic import create_model
from pytest import approx

import sim
from earth_view import Earth, InvalidInputError, RefusedError, create_app
from earth_view.api import solvers
from sim.kinds import registry
from sim.kinds.car.kind import Car
from sim.physics.body import state_type, to_frame
from sim.schema import Schema
from sim.specs import FlightSpec
from sim.vehicle_types import VehicleType
from sim.warming import Solver
from terrain.kernels.jit import kernel
from tests.support.packs import write_pack

MODES = {"land": "drive", "water": "boat", "air": "fly"}
EXTENDING = (Path(__file__).parents[2] / "docs/extending.md").read_text("utf-8")
each_kind = pytest.mark.parametrize(
    "name", [*(kind.name for kind in registry.vehicle_kinds()), "rover", "raft", "blimp"]
)


@kernel
def glide(body, around, time, dt):
    body.speed = 8 * body.controls.throttle
    body.vx, body.vz = to_frame(body.heading, body.speed, 0.0)
    body.x, body.z = body.x + body.vx * dt, body.z + body.vz * dt


def register_plain(example, name, medium):
    """A kind with nothing but what it must have. Returns how its type differs from the rover's."""
    flies = medium == "air"
    spec = create_model(f"{name}Spec", __base__=(example["RoverSpec"], FlightSpec)[: 1 + flies])
    document = create_model(f"{name}Type", __base__=VehicleType, kind=(Literal[name], ...), spec=(spec, ...))
    state = state_type((spec,), example["RoverControls"], "speed")
    own = {
        "name": name,
        "medium": medium,
        "specs": (spec,),
        "document": document,
        "state": state,
        "step": glide,
    }
    sim.register_kind(type(name, (example["Rover"],), own))
    flight = {"startSpeed": 8, "startClearance": 200} if flies else {}
    return {"id": name, "kind": name, "spec": example["SCOUT"]["spec"] | flight}


@pytest.fixture(scope="module")
def earth(plain, cache, tmp_path_factory):
    example = {}
    with mock.patch.dict(registry.KINDS), mock.patch.dict(registry._BY_SPEC):
        exec(re.search(r"```python\n(.*?)\nwith tempfile", EXTENDING, re.DOTALL)[1], example)
        plain_types = (
            example["SCOUT"] | register_plain(example, *x) for x in (("raft", "water"), ("blimp", "air"))
        )
        pack = write_pack(tmp_path_factory.mktemp("pack"), example["SCOUT"], *plain_types)
        with Earth.open(plain.sketch.folder, packs=pack, cache=cache, workers=1) as opened:
            yield opened


def type_of(earth, name):
    return min((x for x in earth.catalogue.types.values() if x.kind == name), key=lambda x: x.spec.length)


def at_full_power(name):
    return {"power" if "power" in registry.KINDS[name].controls.model_fields else "throttle": 1.0}


def under_way(earth, plain, name):
    view = earth.view(**plain.sketch.at(-100, 0), heading=math.pi / 2, traffic={"density": 8})
    view.set_mode(MODES[registry.KINDS[name].medium], vehicle=type_of(earth, name).id)
    view.control(**at_full_power(name))
    return view


@each_kind
def test_it_moves_the_way_it_points_and_reports_its_speed(earth, plain, name):
    view = under_way(earth, plain, name)
    before, after = view.step(2.0), view.step(0.1)
    east, north = np.subtract(plain.where(after), plain.where(before))
    assert (after.kind, after.riders) == (name, {after.seat: "player"})
    assert math.hypot(east, north) / 0.1 == approx(after.speed, rel=0.1) and after.speed > 1
    flies = registry.KINDS[name].medium == "air"
    assert after.altitude > 60 if flies else after.altitude == approx(50, abs=1)
    assert math.cos(math.atan2(east, north) - after.heading) > 0.99
    assert after.odometer - before.odometer == approx(math.hypot(east, north), rel=0.02)


@each_kind
def test_its_schema_holds_all_that_its_solver_needs(earth, plain, name):
    view, other = under_way(earth, plain, name), earth.view()
    view.step(1.3)
    other.restore(json.dumps(view.snapshot()))
    assert other.step(2.0) == view.step(2.0) and other.snapshot() == view.snapshot()


@each_kind
def test_a_recording_of_it_replays_exactly(earth, plain, name):
    view, other = under_way(earth, plain, name), earth.view()
    view.start_recording()
    view.step(1.0)
    view.control(**dict.fromkeys(at_full_power(name), 0.2))
    end = view.step(1.0)
    assert other.step(other.replay(view.stop_recording())) == end


@each_kind
def test_a_fleet_of_it_is_the_same_on_any_threads(earth, plain, name):
    def states(threads, steps):
        fleet, is_afloat = earth.fleet(threads=threads), registry.KINDS[name].medium == "water"
        fleet.scatter(type_of(earth, name).id, 70, radius=200, **plain.sketch.at(0, -700 * is_afloat))
        fleet.control(**at_full_power(name))
        for seconds in steps:
            fleet.step(seconds)
        assert set(fleet.kinds) == {name} and np.median(fleet.states().speed) > 1
        return fleet.states().tobytes()

    assert states(1, [3.0]) == states(2, [0.35, 2.65])


@each_kind
def test_its_controls_are_checked_alike_one_by_one_and_in_batches(earth, plain, name):
    view, fleet, world = (
        under_way(earth, plain, name),
        earth.fleet(),
        sim.World({"water_at": lambda x, z: 1 if x else None}),
    )
    fleet.scatter(type_of(earth, name).id, 1, radius=600, **plain.sketch.at(0, -300))
    world.add(type_of(earth, name), x=registry.KINDS[name].medium == "water")
    wrong, own, causes = dict.fromkeys(at_full_power(name), 1.5), view.vehicle_status().id, set()
    for control in (
        view.control,
        fleet.control,
        world.control,
        lambda **x: view.vehicles.control([own], **x),
    ):
        with pytest.raises(InvalidInputError) as refusal:
            control(**wrong)
        causes.add(str(refusal.value))
    assert causes == {f"{next(iter(wrong))}: should be less than or equal to 1, not 1.5"}


def test_an_added_kind_is_served_and_meets_the_others(earth, plain):
    http, start = create_app(earth).test_client(), plain.sketch.at(-100, -2) | {"heading": math.pi / 2}
    view = f"/api/views/{http.post('/api/views', json=start | {'clock': 'manual'}).json['id']}"
    rover = http.post(f"{view}/mode", json={"mode": "drive", "vehicle": "scout"}).json
    east, north = plain.sketch.local(rover["latitude"], rover["longitude"])
    http.post(
        f"{view}/vehicles", json={"type": "van", **plain.sketch.at(east + 15, north), "heading": math.pi / 2}
    )
    http.patch(f"{view}/controls", json={"throttle": 1})
    end = http.post(f"{view}/step", json={"seconds": 8}).json
    gap = (earth.catalogue.types["van"].spec.length + 3.8) / 2
    assert plain.sketch.local(end["latitude"], end["longitude"])[0] == approx(east + 15 - gap, abs=0.1)
    assert [x["contacts"] for x in http.get(f"{view}/vehicles").json] == [1, 1]
    assert http.get("/api/place").json["modes"]["rover"] == "drive"
    assert http.post(f"{view}/alight").json["kind"] == "walker"
    schemas = http.get("/api/openapi.json").json["components"]["schemas"]
    assert "topSpeed" in schemas["RoverSpec"]["properties"]


def test_an_added_kind_is_compiled_ahead_of_a_clock_that_needs_it(earth, monkeypatch):
    prepared, compiler = [], solvers.Solvers()
    monkeypatch.setattr(solvers, "SOLVERS", {})
    monkeypatch.setattr(solvers, "solver_of", lambda name: Solver(lambda _: prepared.append(name), None))
    compiler.prepare(earth.catalogue, lambda: False)
    compiler.wait("blimp")
    compiler.close()
    assert "blimp" in prepared


def test_a_start_with_a_control_that_the_kind_lacks_is_refused(earth):
    with pytest.raises(InvalidInputError, match="power: the Scout has no such control"):
        earth.view().set_mode("fly", vehicle="blimp", power=0.5)


def test_a_snapshot_of_a_kind_that_is_not_registered_is_refused_by_name(earth, plain):
    saved = under_way(earth, plain, "rover").snapshot()
    del registry.KINDS["rover"]
    with pytest.raises(RefusedError, match="the kind 'rover'"):
        earth.view().restore(saved)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({}, "another kind has its name"),
        ({"name": "new", "specs": (), "state": np.dtype([("x", "f8")])}, "state_type"),
        ({"name": "new", "specs": (), "medium": "space"}, "land, water or air"),
        ({"name": "new", "specs": (type("Own", (sim.CarSpec,), {}),), "medium": "air"}, "FlightSpec"),
    ],
)
def test_a_faulty_descriptor_is_refused(changes, cause):
    with pytest.raises(InvalidInputError, match=cause):
        sim.register_kind(type("Faulty", (Car,), changes))
    with pytest.raises(InvalidInputError, match="needs name, medium"):
        sim.register_kind(sim.Kind)


def test_a_solver_can_rename_reorder_and_add_fields_and_still_read_what_was_stored():
    stored = {"speed": [3.0, 4.0], "gear": [1, 2]}
    records = np.zeros(2, [("clutch", "f8"), ("gear", "i8"), ("wheels", [("rate", "f8")])])
    schema = Schema({"speed gear": (0, 9)}, fields={"speed": "wheels.rate"})
    schema.read(stored, records, "states")
    assert records.tolist() == [(0.0, 1, (3.0,)), (0.0, 2, (4.0,))] and schema.write(records) == stored


def test_a_type_can_be_sent_to_another_process(plain):
    assert all(pickle.loads(pickle.dumps(x)) == x for x in plain.earth.catalogue.types.values())
