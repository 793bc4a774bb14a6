import subprocess
import sys
import threading

import pytest
from pytest import approx

from earth_view import Earth
from tests.support.mirrors import PBF
from tests.support.server import COMMAND, environment


@pytest.fixture
def start(mirror, out):
    def start(*args, **variables):
        command = [COMMAND, "download", "--offline", "--out", out, "--geofabrik-url", mirror.url, *args]
        settings = {**environment(), "EARTH_VIEW_GLO30_URL": f"{mirror.url}/dem/", **variables}
        return subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=settings
        )

    return start


def outcome(process):
    said, complaints = process.communicate()
    return process.returncode, said.splitlines(), complaints.splitlines()


def test_the_folder_opens_as_a_place(start, out, cache):
    status, said, complaints = outcome(start("Heath"))
    assert (status, complaints) == (0, [])
    assert "kB of elevation" in said[0] and f"earth-view serve '{out}'" in said[1]
    with Earth.open(out, cache=cache, workers=1) as earth:
        assert earth.name == "Möorland (Heath)"
        assert "OpenStreetMap" in earth.attribution[0] and "Copernicus" in earth.attribution[1]
        assert earth.ground_height(latitude=47.3, longitude=[-0.3, 0.3]) == approx([100, 200], abs=0.1)
        assert earth.search("heath")[0].longitude == approx(-0.2)


def test_a_dry_run_states_the_size_and_writes_nothing(start, mirror, out):
    status, (line,), _ = outcome(start("moorland", "--dry-run"))
    assert status == 0 and f"{len(mirror.bodies[PBF])} bytes of map" in line and not out.exists()


@pytest.mark.parametrize(
    ("args", "status", "cause"),
    [
        (["morland"], 2, "the nearest are moorland"),
        (["moorland", "--glo30-url", "nowhere"], 2, "--glo30-url: should begin with http"),
        (["moorland", "--out", __file__], 1, "cannot write to"),
    ],
)
def test_a_failure_is_one_line(start, args, status, cause):
    found, _, (line,) = outcome(start(*args))
    assert found == status and cause in line


def test_offline_refuses_another_host(start, mirror):
    """The mirror is also the proxy, so even a broken guard would reach nothing else."""
    proxy = {"http_proxy": mirror.url, "no_proxy": ""}
    status, _, (line,) = outcome(start("moorland", "--glo30-url", "http://dem.invalid", **proxy))
    assert status == 1 and "dem.invalid is not contacted when offline" in line
    assert not any("dem.invalid" in path for _, path, _ in mirror.requests)


@pytest.mark.skipif(sys.platform == "win32", reason="a terminated process cannot answer there")
def test_a_stopped_download_has_failed(start, mirror):
    is_fetching, is_over = threading.Event(), threading.Event()

    def hold(path):
        if mirror.ranges(PBF):
            is_fetching.set()
            is_over.wait()

    mirror.fault = hold
    process = start("moorland")
    try:
        assert is_fetching.wait(300)
        process.terminate()
        status, _, (line,) = outcome(process)
    finally:
        is_over.set()
    assert status == 1 and "the same command goes on" in line
