"""The package as users get it."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

from tests.support.places import Sketch, box

ROOT = Path(__file__).parents[1]
FOUR_USES = """
import earth_view
with earth_view.Earth.open(PLACE, workers=1) as earth:
    http = earth_view.create_app(earth).test_client()
    for path in ("/", "/static/earth-view.js", "/models/sedan.glb", "/api/schemas/type.json"):
        assert http.get(path).status_code == 200, path
    view = earth.view()
    for mode, controls in (("drive", {"throttle": 1}), ("boat", {"throttle": 1}), ("fly", {"power": 1})):
        view.set_mode(mode, force=True)
        view.control(**controls)
        assert view.step(1.0).speed > 1, mode
    assert http.get(f"/api/groundHeight?lat={earth.home.latitude}&lon={earth.home.longitude}").json["height"]
print(earth_view.__file__)
"""


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """From a copy, since a build rewrites the page that other tests are serving."""
    copy = tmp_path_factory.mktemp("source")
    for name in run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    run(sys.executable, "-m", "hatchling", "build", "--target", "wheel", cwd=copy)
    return next(copy.glob("dist/*.whl"))


def test_the_wheel_ships_its_types_the_page_and_the_packs(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = set(archive.namelist())
    page = (
        f"earth_view/static/dist/{x}"
        for x in (
            "index.html",
            "earth-view.js",
            "navigation.js",
            "players.js",
            "race.js",
            "earth-view.d.ts",
            "three.LICENSE.txt",
        )
    )
    packs = (
        f"earth_view/packs/{x}"
        for x in ("core/pack.json", "core/models/p51d.glb", "practice/region/map.osm.pbf")
    )
    data = (
        f"terrain/data/{x}" for x in ("borders.json", "egm96.bin", "land.json", "world-atlas.LICENSE.txt")
    )
    assert {
        *page,
        *packs,
        *data,
        *(f"{x}/py.typed" for x in ("earth_view", "sim", "terrain", "water")),
    } <= names
    assert not [name for name in names if "node_modules" in name or name.startswith(("tests", "benchmarks"))]


def test_the_unpacked_wheel_runs_the_four_uses(wheel, tmp_path):
    """With this environment's dependencies and compiled solvers, to be quick. The long test does it all."""
    sketch = Sketch(tmp_path / "place")
    sketch.write_dem(20.0, bounds=(-300, -300, 300, 300))
    sketch.way([(-150, 0), (150, 0)], highway="primary")
    sketch.area(box(-150, -280, 150, -40), natural="water")
    sketch.write_osm()
    shutil.unpack_archive(wheel, tmp_path / "site", "zip")
    for path in (x for package in ("sim", "terrain", "water") for x in (ROOT / package).rglob("*")):
        twin = tmp_path / "site" / path.relative_to(ROOT)
        if path.suffix in (".nbi", ".nbc"):
            twin.parent.mkdir(exist_ok=True)
            shutil.copy(path, twin)
        elif path.suffix == ".py":
            # numba knows a source by its time.
            shutil.copystat(path, twin)
    paths = os.pathsep.join([str(tmp_path / "site"), os.environ["PYTHONPATH"]])
    settings = os.environ | {
        "PYTHONPATH": paths,
        "EARTH_VIEW_CACHE": str(tmp_path / "cache"),
    }
    printed = run(sys.executable, "-c", f"PLACE = 'place'{FOUR_USES}", cwd=tmp_path, env=settings)
    assert printed.startswith(str(tmp_path / "site"))


def newest_python(folder, settings):
    if not shutil.which("micromamba"):
        pytest.skip("micromamba is needed to install the newest Python")
    run(
        "micromamba",
        "create",
        "-qy",
        "-p",
        folder,
        "--override-channels",
        "-c",
        "conda-forge",
        "python",
        env=settings,
    )
    return folder / ("python.exe" if os.name == "nt" else "bin/python")


def lowest_versions():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    return [each.replace(">=", "==") for each in project["dependencies"]]


@pytest.mark.long
@pytest.mark.parametrize("source", ["wheel with the lowest versions", "git on the newest Python"])
def test_an_empty_environment_installs_it_and_runs_the_readme_and_the_four_uses(source, request, tmp_path):
    # The installers alone have to reach their indexes.
    unguarded = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    if source.startswith("wheel"):
        python, packages = sys.executable, [request.getfixturevalue("wheel"), *lowest_versions()]
    else:
        python, packages = newest_python(tmp_path / "python", unguarded), [f"git+{ROOT.as_uri()}"]
    run(python, "-m", "venv", tmp_path / "venv", env=unguarded)
    scripts = tmp_path / "venv" / ("Scripts" if os.name == "nt" else "bin")
    run(scripts / "pip", "install", "-q", "--no-compile", *packages, env=unguarded)
    settings = os.environ | {"NUMBA_BOUNDSCHECK": "0", "EARTH_VIEW_CACHE": str(tmp_path / "cache")}
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)
    script = f"{example}\nPLACE = 'practice'{FOUR_USES}"
    trip, path = run(scripts / "python", "-c", script, cwd=tmp_path, env=settings).splitlines()
    assert re.fullmatch(r"arrived \d{3,4} m in [\d.]+ s", trip) and path.startswith(str(tmp_path / "venv"))
    assert run(scripts / "earth-view", "--version", cwd=tmp_path).startswith("earth-view 0.")
