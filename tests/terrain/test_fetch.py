"""Each way in which a server can fail, on loopback."""

import subprocess
import sys

import numpy as np
import pytest

from terrain.caching.disk import DiskCache
from terrain.elevation.tiled import decode_heights
from terrain.errors import UnavailableError
from terrain.sources.remote import fetch, retries
from terrain.sources.remote.fetch import Fetcher
from tests.support.hosts import Host
from tests.support.tiles import height_image

TILE = height_image(np.random.default_rng(1).uniform(0, 900, (64, 64)))


@pytest.fixture
def host():
    with Host(bodies={"/tile": TILE}) as host:
        yield host


@pytest.fixture
def pauses(monkeypatch):
    """The fetcher's pauses are noted rather than sat through."""
    taken = []
    monkeypatch.setattr(retries, "_pause", taken.append)
    monkeypatch.setattr(fetch, "_TIMEOUT", 0.5)
    return taken


def fail(host, *faults):
    remaining = iter(faults)
    host.fault = lambda path: next(remaining, None)


@pytest.mark.parametrize("fault", [500, 503, 429, "stall", "cut", "half", "html"])
def test_a_failure_is_retried_after_growing_pauses(host, tmp_path, pauses, fault):
    fail(host, fault, fault)
    assert Fetcher(DiskCache(tmp_path)).get(f"{host.url}/tile", decode_heights) == TILE
    assert len(host.requests) == 3 and 0 < pauses[0] < pauses[1]
    assert host.requests[0][2]["User-Agent"].startswith("earth-view/")


@pytest.mark.parametrize("fault", [500, 403, "cut", "half", "html"])
def test_a_lasting_failure_is_an_error_and_is_never_cached(host, tmp_path, pauses, fault):
    host.fault = lambda path: fault
    with pytest.raises(UnavailableError, match=host.url.removeprefix("http://")):
        Fetcher(DiskCache(tmp_path)).get(f"{host.url}/tile", decode_heights)
    fail(host)
    assert Fetcher(DiskCache(tmp_path)).get(f"{host.url}/tile", decode_heights) == TILE


def test_retry_after_is_obeyed(host, tmp_path, pauses):
    fetcher = Fetcher(DiskCache(tmp_path))
    fail(host, (429, {"Retry-After": 3}), None, (429, {"Retry-After": 600}))
    assert (fetcher.get(f"{host.url}/tile"), pauses) == (TILE, [3])
    for _ in range(2):
        with pytest.raises(UnavailableError, match="429"):
            fetcher.get(f"{host.url}/other")
    assert len(host.requests) == 3


@pytest.mark.parametrize("status", [204, 404])
def test_an_absent_tile_is_none_and_is_asked_for_once(host, tmp_path, status):
    fail(host, status)
    assert [Fetcher(DiskCache(tmp_path)).get(f"{host.url}/tile") for _ in range(2)] == [None, None]


def test_offline_reads_the_cache_and_refuses_other_hosts_even_by_redirect(host, tmp_path):
    fetcher = Fetcher(DiskCache(tmp_path), offline=True)
    fetcher.keep("https://tiles.invalid/seen", TILE)
    assert fetcher.get("https://tiles.invalid/seen", refresh=True) == TILE
    fail(host, (302, {"Location": "https://tiles.invalid/moved"}))
    for url in ("https://tiles.invalid/new", f"{host.url}/tile"):
        with pytest.raises(UnavailableError, match=r"tiles\.invalid is not contacted when offline"):
            fetcher.get(url)


def test_the_cache_keeps_to_its_limit_and_drops_the_oldest(tmp_path):
    cache = DiskCache(tmp_path, 2**20)
    for number in range(100):
        cache.put(str(number), bytes(50_000))
    assert (cache.get("0"), cache.get("99")) == (None, bytes(50_000))
    cache.close()
    assert sum(file.stat().st_size for file in tmp_path.iterdir()) < 1.2 * 2**20


def test_the_cache_survives_writers_that_are_killed(tmp_path):
    script = (
        "import itertools, pathlib, sys; from terrain.caching.disk import DiskCache\n"
        "cache = DiskCache(pathlib.Path(sys.argv[1]), 2**24)\n"
        "for n in itertools.count():\n"
        "    cache.put(str(n % 20), bytes([n % 251]) * 400_000)\n"
        "    if n == 40: print(flush=True)\n"
    )
    writers = [
        subprocess.Popen([sys.executable, "-c", script, tmp_path], stdout=subprocess.PIPE) for _ in range(3)
    ]
    for writer in writers:
        assert writer.stdout.readline()
    for writer in writers:
        writer.kill()
        writer.wait()
    for number in range(20):
        data = DiskCache(tmp_path).get(str(number))
        assert data == data[:1] * 400_000


def test_a_cache_that_cannot_be_used_warns_once_and_acts_as_empty(tmp_path, caplog):
    cache = DiskCache(tmp_path / "absent")
    cache.put("a", b"1")
    assert cache.get("a") is None
    assert len(caplog.messages) == 1
