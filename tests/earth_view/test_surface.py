"""The Python interface as a new user meets it."""

import ast
import inspect
import math
import subprocess
import sys
from collections import Counter
from pathlib import Path

import gymnasium
import pandas
import pytest

import earth_view
import earth_view.envs
import sim
from earth_view import Earth, InvalidInputError
from earth_view.baking.bake import bake
from earth_view.formats.envelope import checksum
from earth_view.search import Search

ROOT = Path(__file__).parents[2]
LANE_KEEPING = "EarthView/LaneKeeping-v0"


@pytest.fixture(scope="module")
def earth(cache):
    with Earth.open("practice", cache=cache, workers=1) as opened:
        yield opened


def test_dir_shows_what_is_imported_on_first_use():
    script = "import earth_view, sim; print({'Earth', 'View'} <= {*dir(earth_view)}, 'World' in dir(sim))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["True", "True"]


def test_each_public_class_and_method_has_a_docstring(earth):
    view = earth.view()
    members = view.vehicles, view.actors, view.airfield, view.traffic, view.track, view.tracks, earth.stamps
    things = [getattr(package, name) for package in (earth_view, sim) for name in package.__all__]
    things += [*map(type, members), Search, bake, earth_view.envs.scripted_policy]
    for owner in [base for x in things if inspect.isclass(x) for base in x.__mro__]:
        if owner.__module__.startswith(("earth_view.", "sim.")):
            own = (getattr(owner, name) for name in vars(owner) if not name.startswith("_"))
            things += [x for x in own if isinstance(x, property) or inspect.isroutine(x)]
    assert len(things) > 140 and [getattr(x, "fget", x) for x in things if not inspect.getdoc(x)] == []


def test_no_class_name_is_defined_twice():
    files = [
        path
        for package in ("earth_view", "sim", "terrain", "water")
        for path in (ROOT / package).rglob("*.py")
    ]
    nodes = (node for path in files for node in ast.parse(path.read_bytes()).body)
    names = Counter(node.name.lstrip("_") for node in nodes if isinstance(node, ast.ClassDef))
    assert len(names) > 300 and [name for name, count in names.items() if count > 1] == []


def test_results_make_tables_with_named_columns(earth):
    view, home = earth.view(), earth.home.position._asdict()
    statuses = [view.set_mode("drive"), view.step(0.5)]
    assert pandas.DataFrame(statuses).time.tolist() == [0, 0.5]
    lanes, cars = [earth.nearest_lane(**home)], earth.parked_cars(**home)
    assert pandas.DataFrame(lanes).way_id[0] == lanes[0].way_id
    assert pandas.DataFrame(cars).id.tolist() == [car.id for car in cars] and len({*cars}) == len(cars) > 1


@pytest.mark.parametrize("heading", [90, -45.0, 13])
def test_a_heading_in_degrees_is_refused_wherever_one_is_taken(earth, heading):
    view, home = earth.view(), earth.home.position._asdict()
    view.set_mode("walk")
    for call in (
        earth.view,
        view.control,
        view.airfield.build,
        lambda **x: view.set_mode("drive", **x),
        lambda **x: view.actors.spawn(**home, **x),
        lambda **x: view.vehicles.spawn_near("van", **home, **x),
        lambda **x: earth.nearest_lane(**home, **x),
        lambda **x: earth.stamps.add("van", **home, **x),
        lambda heading: earth.fleet().add("van", **home, heading=[0, heading]),
        lambda **x: sim.World().add(earth.catalogue.types["van"], **x),
    ):
        with pytest.raises(
            InvalidInputError, match=f"heading: is in radians.* {heading:g} looks like degrees"
        ):
            call(heading=heading)
    assert view.control(heading=3.5 * math.pi).heading == 3.5 * math.pi


def test_what_was_stored_with_such_a_heading_still_opens(earth):
    view = earth.view()
    view.set_mode("walk")
    view.start_recording()
    view.step(0.5)
    view.control(heading=1.0)
    view.step(0.5)
    recording = view.stop_recording()
    for event in recording["contents"]["events"]:
        if event["kind"] == "controls":
            event["changes"]["heading"] += 20 * math.pi
        elif event["kind"] == "snapshot":
            event["snapshot"]["focus"]["start"]["heading"] = 90
    recording["checksum"] = checksum(recording | {"checksum": ""})
    assert view.step(view.replay(recording)).heading == pytest.approx(1.0)


def test_an_environment_takes_the_options_of_opening_a_place(earth, cache):
    environment = gymnasium.make(LANE_KEEPING, cache=cache, workers=1, offline=True, courses=2, radius=200)
    assert environment.reset(seed=0)[0].shape == environment.observation_space.shape
    with pytest.raises(InvalidInputError, match="options: 'course' is unknown"):
        environment.reset(options={"course": 1})
    environment.close()
    with pytest.raises(InvalidInputError, match="cache: this Earth is open already"):
        gymnasium.make(LANE_KEEPING, place=earth, cache=cache)
    with pytest.raises(InvalidInputError, match="reset takes only reset_mask"):
        gymnasium.make_vec(LANE_KEEPING, 2, place=earth, courses=2, radius=200).reset(options={"mask": 1})


@pytest.mark.parametrize("name", ["sim.py", "terrain.py", "water/__init__.py"])
def test_a_script_s_own_module_that_hides_ours_is_named(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).touch()
    (tmp_path / "main.py").write_text("import earth_view")
    errors = subprocess.run([sys.executable, tmp_path / "main.py"], capture_output=True, text=True).stderr
    assert f"{tmp_path / name} hides earth-view's own package" in errors


def test_a_folder_of_data_by_such_a_name_does_no_harm(tmp_path):
    (tmp_path / "terrain").mkdir()
    subprocess.run([sys.executable, "-c", "from earth_view import Earth"], cwd=tmp_path, check=True)
