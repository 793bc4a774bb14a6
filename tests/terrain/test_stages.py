"""What is built once for all processes, and which code a result is keyed by."""

import subprocess
import sys
from types import SimpleNamespace

import grimp
import numpy as np
import shapely

from earth_view.tiles.products.registry import PRODUCTS
from terrain.caching import code
from terrain.caching.disk import DiskCache
from terrain.caching.stages import Stages
from terrain.roads.grading.site import Site
from terrain.roads.profiles import Profiles
from terrain.sources.osm.features import Feature, FeatureKind

BUILDER = """
import pathlib, sys, time
from terrain.caching.disk import DiskCache
from terrain.caching.stages import Stages

def build():
    with open(folder / "builds", "a") as log:
        log.write("x")
    time.sleep(1)
    return b"result"

folder = pathlib.Path(sys.argv[1])
print(Stages(DiskCache(folder), "key").once("stage", build).decode())
"""


def test_a_stage_is_built_once_however_many_processes_ask(tmp_path):
    command = [sys.executable, "-c", BUILDER, tmp_path]
    askers = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(3)]
    assert [each.communicate()[0] for each in askers] == ["result\n"] * 3
    assert (tmp_path / "builds").read_text() == "x"


def test_a_digest_follows_imports_and_no_other_file(tmp_path, monkeypatch):
    files = {
        "top": "from terrain.parts import (\n    first,\n    second,\n)",
        "parts/first": "def late():\n    import terrain.parts.late as late",
        "parts/late": "from .near import THING",
        "parts/near": "",
        "parts/second": "from terrain.parts.deep import THING",
        "parts/deep": "",
        "parts/apart": "",
    }
    (tmp_path / "terrain/parts").mkdir(parents=True)
    (tmp_path / "terrain/parts/__init__.py").touch()
    monkeypatch.setattr(code, "ROOT", tmp_path)

    def forget():
        for cached in (code.code_digest, code._imports, code._path, code._source):
            cached.cache_clear()

    def digest_with(changed):
        for name, text in files.items():
            (tmp_path / f"terrain/{name}.py").write_text(text + "\n# changed" * (name == changed))
        forget()
        digest = code.code_digest("terrain.top")
        forget()
        return digest

    assert [name for name in files if digest_with(name) == digest_with(None)] == ["parts/apart"]


def test_a_key_holds_just_the_modules_that_python_would_import():
    graph = grimp.build_graph("earth_view", "terrain", "water", "sim", cache_dir=None)
    # What opens a place's files is in its fingerprint.
    for name in ("earth_view.places", *graph.find_descendants("earth_view.places")):
        graph.remove_module(name)
    for name in graph.modules:
        assert code.imported_by(name) == {name, *graph.find_upstream_modules(name)}


def test_a_product_s_key_holds_no_solver_and_the_ground_s_no_scenery():
    keyed = {name: code.imported_by(product.build.__module__) for name, product in PRODUCTS.items()}
    assert not any(name.startswith("sim.") for names in keyed.values() for name in names)
    assert "terrain.scenery.roofs" in keyed["mesh"] - keyed["ground"]


def test_a_block_that_was_kept_before_the_map_changed_is_graded_again(tmp_path):
    def profiles(*ends):
        lines = [shapely.LineString([(1000, 1000), end]) for end in ends]
        roads = [
            Feature(FeatureKind.ROAD, i, {"highway": "primary"}, x, (1, 2 + i)) for i, x in enumerate(lines)
        ]
        index = SimpleNamespace(query=lambda *_: roads)
        return Profiles(index, level_site, Stages(DiskCache(tmp_path), "place")).within(
            (900, 900, 1400, 1400)
        )

    profiles((1100, 1000))
    heights = [profile.heights for profile in profiles((1200, 1000), (1000, 1300))]
    assert [len(each) for each in heights] == [35, 51] and np.allclose(np.concatenate(heights), 80)


def level_site(points, _):
    nothing, zeros = np.full(len(points), np.nan), np.zeros(len(points))
    return Site(zeros + 80.0, nothing, zeros > 0, nothing, 0 * points, zeros, zeros, nothing, nothing)
