import json

import pytest

from earth_view import Earth, SourceError
from earth_view.places.download.folder import fill_folder
from earth_view.places.download.geofabrik import read_regions
from earth_view.places.download.plan import make_plan
from tests.support.mirrors import EAST, PBF, WEST, extract, glo30


@pytest.fixture
def download(mirror, fetcher, out):
    def run(faults=None, meanwhile=lambda: None):
        """`faults` has those of successive requests for a path, once the plan is made."""
        plan = make_plan(fetcher, read_regions(fetcher, mirror.url)[0], f"{mirror.url}/dem")
        before, queues = mirror.fault, {path: iter(queue) for path, queue in (faults or {}).items()}
        mirror.requests.clear()
        mirror.fault = lambda path: next(queues[path], None) if path in queues else before(path)
        meanwhile()
        try:
            fill_folder(fetcher, plan, out, lambda name, count: None)
        finally:
            mirror.fault = before

    return run


def assert_whole(out, mirror):
    expected = {path.split("/")[-1]: mirror.bodies[path] for path in (WEST, EAST)}
    expected["moorland.osm.pbf"] = mirror.bodies[PBF]
    assert {path.name: path.read_bytes() for path in out.iterdir() if path.name != "place.json"} == expected


def break_off(download, path):
    with pytest.raises(SourceError, match="answered 503; the same command goes on"):
        download({path: ["cut", 503, 503]})


def test_setbacks_are_ridden_out_from_where_they_struck(download, mirror, out):
    download({PBF: ["cut", 503, "cut", 429, "half"], WEST: [500]})
    assert_whole(out, mirror)
    assert mirror.ranges(PBF)[:2] == [None, f"bytes={len(mirror.bodies[PBF]) // 2}-"]


def test_a_broken_download_is_no_place_and_the_next_goes_on(download, mirror, out, cache):
    break_off(download, EAST)
    with pytest.raises(SourceError, match="no elevation file"):
        Earth.open(out, cache=cache)
    download()
    assert_whole(out, mirror)
    assert mirror.ranges(PBF) == mirror.ranges(WEST) == []
    assert mirror.ranges(EAST) == [f"bytes={len(mirror.bodies[EAST]) // 2}-"]
    assert mirror.requests[-1][2]["If-Range"] == mirror.headers_of(EAST)["ETag"]


def test_a_file_that_changed_between_runs_starts_again(download, mirror, out):
    break_off(download, PBF)
    mirror.publish(mirror.bodies[PBF][::-1])
    download()
    assert_whole(out, mirror)
    assert mirror.ranges(PBF) == [None]


def test_a_file_that_changes_during_a_run_starts_again(download, mirror, out, tmp_path):
    break_off(download, PBF)
    download(meanwhile=lambda: mirror.publish(extract(tmp_path, "A Road With A Longer Name")))
    assert_whole(out, mirror)


def test_a_server_without_ranges_sends_it_all_again(download, mirror, out):
    mirror.has_ranges = False
    download({PBF: ["cut"]})
    assert_whole(out, mirror)


def test_a_damaged_part_is_fetched_again(download, mirror, out):
    break_off(download, PBF)
    (part,) = out.glob(".*/*.part")
    part.write_bytes(bytes(part.stat().st_size))
    download()
    assert_whole(out, mirror)


def test_the_checksum_is_the_one_beside_the_dated_file(download, mirror, out):
    dated = "/europe/moorland-250101.osm.pbf"
    mirror.publish(mirror.bodies[PBF], dated)
    mirror.bodies[f"{PBF}.md5"] = b"0" * 32
    mirror.fault = lambda path: (302, {"Location": dated}) if path == PBF else None
    download()
    assert_whole(out, mirror)


@pytest.mark.parametrize(
    ("path", "damage", "cause"),
    [
        (PBF, lambda body: body[::-1], "MD5"),
        (EAST, lambda body: body[:-2000], "not a whole GeoTIFF"),
        (EAST, lambda body: b"<!doctype html>", "not a whole GeoTIFF"),
        (EAST, lambda body: glo30(5, 5, 100), "another part of the Earth"),
    ],
)
def test_a_damaged_file_is_never_kept(download, mirror, out, path, damage, cause):
    mirror.bodies[path] = damage(mirror.bodies[path])
    with pytest.raises(SourceError, match=cause):
        download()
    assert [path.name for path in out.iterdir() if not path.name.startswith(".")] == []


def test_an_etag_is_a_checksum_only_from_s3(download, mirror, out):
    headers = {"ETag": f'"{"0" * 32}"', "x-amz-request-id": "1"}
    mirror.headers_of = lambda path: headers
    with pytest.raises(SourceError, match=r"\.tif was discarded.*MD5"):
        download()
    del headers["x-amz-request-id"]
    download()
    assert_whole(out, mirror)


def test_an_update_fetches_only_what_changed_and_keeps_the_users_settings(download, mirror, out, tmp_path):
    download()
    manifest = json.loads((out / "place.json").read_bytes()) | {"name": "Mine"}
    (out / "place.json").write_text(json.dumps(manifest))
    old = mirror.bodies[PBF]
    mirror.publish(extract(tmp_path, "New Road"))
    break_off(download, PBF)
    assert (out / "moorland.osm.pbf").read_bytes() == old
    download()
    assert_whole(out, mirror)
    assert mirror.ranges(WEST) == mirror.ranges(EAST) == []
    assert json.loads((out / "place.json").read_bytes()) == manifest
