"""Dead workers, and caches that fail."""

import errno
import os
import sqlite3
import tempfile
from contextlib import closing

import psutil
import pytest

from earth_view import Earth
from terrain.caching import cache_warnings
from tests.support.places import Sketch


@pytest.fixture
def meadow(tmp_path, monkeypatch):
    monkeypatch.setattr(cache_warnings, "_warned_of", set())
    sketch = Sketch(tmp_path / "place")
    sketch.write_dem(25.0)
    sketch.way([(-100, 900), (100, 900)], highway="primary")
    sketch.write_osm()
    return sketch


def heights(meadow, cache):
    with Earth.open(meadow.folder, cache=cache, workers=2) as earth:
        return earth.ground_height(**meadow.at([-900, 0, 900], [0, 0, 0])).tolist()


def test_a_killed_worker_is_replaced_and_its_tile_still_comes(meadow, tmp_path, caplog):
    others = set(psutil.Process().children(recursive=True))
    with Earth.open(meadow.folder, cache=tmp_path, workers=1) as earth:
        earth.ground_height(**meadow.at(0, 0), wait=False)
        (worker,) = (
            x for x in set(psutil.Process().children(recursive=True)) - others if x.ppid() != os.getpid()
        )
        worker.kill()
        assert earth.ground_height(**meadow.at(0, 0)) == 25
    assert caplog.messages == ["A tile worker died, and has been replaced"]


def damage_entries(cache):
    with closing(sqlite3.connect(cache / "tiles-1.sqlite")) as database, database:
        assert database.execute("UPDATE entries SET data = zeroblob(size)").rowcount


def damage_files(cache):
    for path in cache.glob("*.sqlite*"):
        path.write_bytes(path.read_bytes()[:5000] if path.name.startswith("index") else b"x" * 9000)


def fill_disk(cache):
    with closing(sqlite3.connect(cache / "tiles-1.sqlite")) as database:
        refusal = "SELECT RAISE(FAIL, 'database or disk is full')"
        database.executescript(
            f"DELETE FROM entries; CREATE TRIGGER t BEFORE INSERT ON entries BEGIN {refusal}; END"
        )


@pytest.mark.parametrize(
    ("harm", "cause"), [(damage_entries, "damaged"), (damage_files, "damaged"), (fill_disk, "full")]
)
def test_a_cache_that_fails_costs_one_warning(meadow, tmp_path, caplog, capfd, harm, cause):
    heights(meadow, tmp_path)
    harm(tmp_path)
    assert heights(meadow, tmp_path) == [25] * 3
    (warning,) = caplog.messages
    assert cause in warning and capfd.readouterr().err == ""


def test_so_does_a_read_only_one(meadow, tmp_path, caplog, monkeypatch):
    def refuse(**_):
        raise OSError(errno.EROFS, "Read-only file system")

    # Permissions do not bind root, which CI may run as.
    monkeypatch.setattr(tempfile, "TemporaryFile", refuse)
    assert heights(meadow, tmp_path / "cache") == [25] * 3
    (warning,) = caplog.messages
    assert "Read-only" in warning and not any((tmp_path / "cache").iterdir())
