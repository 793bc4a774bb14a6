"""Stamps outlast the service, and files of them add up."""

import shutil
import sqlite3
import time
from contextlib import closing

import httpx
import pytest
from pytest import approx

from earth_view import Earth, SourceError
from earth_view.formats.envelope import checksum
from tests.support.places import Sketch
from tests.support.server import Server


@pytest.fixture
def meadow(tmp_path):
    sketch = Sketch(tmp_path / "meadow")
    sketch.write_dem(25.0)
    return sketch


@pytest.fixture
def reopen(meadow, tmp_path, cache):
    def reopen(folder=meadow.folder, **options):
        return Earth.open(folder, cache=cache, workers=1, **{"data": tmp_path / "data", **options})

    return reopen


def test_what_was_acknowledged_survives_a_kill(meadow, tmp_path, cache, reopen):
    server = Server(meadow.folder, cache, "--data", str(tmp_path / "data"))
    try:
        with httpx.Client(base_url=f"{server.wait_for_url()}/api", timeout=60) as http:
            ids = [
                http.post("stamps", json={"type": "van", **meadow.at(x, 0)}).json()["id"] for x in (0, 9, 18)
            ]
            http.patch(f"stamps/{ids[0]}", json={"scale": 2}).raise_for_status()
            http.delete(f"stamps/{ids[2]}").raise_for_status()
    finally:
        server.process.kill()
        server.process.wait()
    with reopen() as earth:
        assert [(x.id, x.scale, x.altitude) for x in earth.stamps.list()] == [
            (ids[0], 2, 25),
            (ids[1], 1, 25),
        ]
        assert earth.stamps.add("van", **meadow.at(0, 50)).id not in ids
    with reopen(data=None) as earth:
        assert earth.stamps.list() == []


def test_each_place_has_its_own_and_takes_them_along_when_it_moves(meadow, tmp_path, reopen):
    with reopen() as earth:
        stamp = earth.stamps.add("van", **meadow.at(0, 0))
    with reopen(shutil.copytree(meadow.folder, tmp_path / "copy")) as earth:
        assert earth.stamps.list() == []
    with reopen(meadow.folder.rename(tmp_path / "moved")) as earth:
        assert earth.stamps.list() == [stamp]


def test_they_stand_on_the_ground_as_it_is_now(meadow, reopen):
    with reopen() as earth:
        earth.stamps.add("van", **meadow.at(0, 0))
        saved = earth.stamps.snapshot()
    meadow.write_dem(45.0, bounds=(-2500, -2000, 2000, 2000))
    with reopen() as earth:
        deadline = time.monotonic() + 60
        while earth.stamps.list()[0].altitude != approx(45):
            assert time.monotonic() < deadline
            time.sleep(0.05)
    with reopen(data=None) as earth:
        earth.stamps.restore(saved)
        assert earth.stamps.list()[0].altitude == approx(45)


def test_two_processes_on_one_place_lose_none(meadow, reopen):
    with reopen() as one, reopen() as other:
        made = [earth.stamps.add("van", **meadow.at(0, 0)) for earth in (one, other, one)]
    with reopen() as earth:
        assert earth.stamps.list() == made


def test_each_process_sees_what_the_other_changes(meadow, reopen):
    with reopen() as one, reopen() as other:
        stamp = one.stamps.add("van", **meadow.at(0, 0))
        changed = other.stamps.change(stamp.id, {"scale": 2})
        assert one.stamps.list() == [changed] and len(solids := one.stamps.solids())
        one.stamps.refresh()
        assert one.stamps.solids() is solids
        other.stamps.remove(stamp.id)
        one.stamps.refresh()
        assert not len(one.stamps.solids())


def test_one_of_a_pack_that_is_not_given_waits_for_it(meadow, reopen, caplog):
    pack = "tests/released/v1/rally.zip"
    with reopen(packs=pack) as earth, reopen() as plain:
        (own,) = earth.catalogue.types.keys() - plain.catalogue.types.keys()
        stamp = earth.stamps.add(own, **meadow.at(0, 0))
    with reopen() as earth:
        assert earth.stamps.list() == [] and own in caplog.text
        earth.stamps.restore(earth.stamps.snapshot())
    with reopen(packs=pack) as earth:
        assert earth.stamps.list() == [stamp]


def test_a_merged_file_erases_nothing_and_keeps_what_ids_it_can(meadow, reopen):
    with reopen(data=None) as friend, reopen() as earth:
        for east in (0, 10):
            friend.stamps.add("van", **meadow.at(east, 0))
        earth.stamps.add("sedan", **meadow.at(0, 50))
        for _ in range(2):
            earth.stamps.merge(friend.stamps.snapshot())
        found = {x.id: (x.type, round(meadow.local(x.latitude, x.longitude)[0])) for x in earth.stamps.list()}
    assert found == {"stamp-1": ("sedan", 0), "stamp-2": ("van", 10), "stamp-3": ("van", 0)}


def test_the_highest_id_leaves_room_for_more(meadow, reopen):
    with reopen() as earth:
        earth.stamps.add("van", **meadow.at(0, 0))
        saved = earth.stamps.snapshot() | {"checksum": ""}
        saved["contents"]["stamps"][0]["id"] = "stamp-" + 15 * "9"
        earth.stamps.restore(saved | {"checksum": checksum(saved)})
        earth.stamps.add("van", **meadow.at(9, 0))
        assert [x["id"] for x in earth.stamps.snapshot()["contents"]["stamps"]] == [
            "stamp-" + 15 * "9",
            "stamp-2",
        ]


def test_a_file_that_cannot_be_used_is_named_and_left_alone(tmp_path, reopen):
    (tmp_path / "data").mkdir()
    file = tmp_path / "data" / "earth-view.sqlite"
    with closing(sqlite3.connect(file)) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(SourceError, match=r"earth-view\.sqlite is of version 99.*upgrade"):
        reopen()
    file.write_text(100 * "damaged")
    with pytest.raises(SourceError, match=r"earth-view\.sqlite: file is not a database"):
        reopen()
    assert file.read_text() == 100 * "damaged"
