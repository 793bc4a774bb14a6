"""However a bake is run, it gives the bytes of an undisturbed one on local processes."""

import os
import shutil
import subprocess
import sys

import pytest
from distributed import LocalCluster

from earth_view import EarthViewError, RefusedError, SourceError
from earth_view.baking.bake import bake
from earth_view.baking.bundles import build_bundles
from earth_view.baking.layout import NAMES_TILE
from earth_view.baking.recipe import Recipe
from earth_view.places.place import SourceOptions
from tests.support.server import COMMAND, environment


def test_a_killed_bake_goes_on_but_not_from_changed_sources(archive, cove, bed, cache, tmp_path):
    folder, out = shutil.copytree(cove.folder, tmp_path / "cove"), tmp_path / "out" / "cove.pmtiles"
    out.parent.mkdir()
    command = [COMMAND, "bake", folder, "--out", out, "--bathymetry", bed, "--cache", cache, "--workers", "1"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment()) as first:
        lines = (line for line in first.stderr if line.startswith("Baking"))
        assert next(lines).endswith(" tiles\n") and "%" in next(lines)
        first.kill()
        # The pipe ends only when the workers have ended too.
        first.stderr.read()
    assert not out.exists()

    stamp = (folder / "dem.tif").stat()
    os.utime(folder / "dem.tif")
    with pytest.raises(RefusedError, match=r"cove\.pmtiles\.unfinished holds work from other sources"):
        bake(folder, out, SourceOptions(bathymetry=[bed]), cache=cache)
    os.utime(folder / "dem.tif", ns=(stamp.st_atime_ns, stamp.st_mtime_ns))

    second = subprocess.run(command, capture_output=True, text=True, env=environment())
    assert second.returncode == 0 and "Going on from" in second.stderr, second.stderr
    assert out.read_bytes() == archive.read_bytes()
    assert list(out.parent.iterdir()) == [out]


@pytest.mark.long
def test_a_dask_cluster_writes_the_same_bytes(archive, cove, bed, cache, tmp_path):
    out = tmp_path / "cove.pmtiles"
    with LocalCluster(
        n_workers=2,
        threads_per_worker=2,
        host="127.0.0.1",
        # The scheduler has an HTTP port even without a dashboard.
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        local_directory=str(tmp_path),
    ) as cluster:
        bake(
            cove.folder,
            out,
            SourceOptions(bathymetry=[bed]),
            scheduler=cluster.scheduler_address,
            cache=cache,
        )
        assert cluster.scheduler.n_tasks > 0
    assert out.read_bytes() == archive.read_bytes()


def test_a_worker_with_other_sources_builds_nothing(cove, bed, cache):
    recipe, other = (
        Recipe.checked(cove.folder, x, cache, None)
        for x in (SourceOptions(), SourceOptions(bathymetry=[bed]))
    )
    with pytest.raises(SourceError, match="has other source files"):
        build_bundles(recipe, other.key(other.open()), [NAMES_TILE])


def test_a_missing_dask_is_named(cove, cache, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(EarthViewError, match=r"pip install '\.\[dask\]'"):
        bake(cove.folder, tmp_path / "out", scheduler="tcp://127.0.0.1:0", cache=cache)
