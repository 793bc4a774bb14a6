import io
import logging
import os
import sys
from contextlib import closing

import pytest

from earth_view import Earth
from terrain.caching.disk import DiskCache
from terrain.caching.locks import in_use
from terrain.caching.scratch import scratch_folder
from terrain.errors import SourceError
from terrain.progress import Progress
from terrain.sources.osm.index import FeatureIndex
from terrain.sources.osm.indexing import build_index, check_overlap
from tests.support.elevation import dem_of
from tests.support.places import Sketch, box, line


class Terminal(io.StringIO):
    def isatty(self):
        return True


def check(sketch, dem_path):
    build_index([sketch.write_osm()], sketch.folder / "index.sqlite")
    with closing(FeatureIndex.open(sketch.folder / "index.sqlite")) as index:
        check_overlap(index, dem_of(dem_path).footprint)


@pytest.mark.parametrize("tags", [{"building": "yes"}, {"natural": "water"}])
def test_a_map_of_somewhere_else_is_refused_with_both_extents(tmp_path, tags):
    sketch = Sketch(tmp_path, latitude=-33.55, longitude=151.25)
    sketch.way(box(0, 0, 50, 50), tags)
    dem = Sketch(tmp_path, latitude=47.25, longitude=8.55).write_dem(1.0)
    extents = r"elevation covers latitude 47\.2.* longitude 8\.5.* map latitude -33\.5.* longitude 151\.2"
    with pytest.raises(SourceError, match=extents):
        check(sketch, dem)


def test_an_empty_map_passes_wherever_it_is(tmp_path):
    check(Sketch(tmp_path, latitude=0), Sketch(tmp_path).write_dem(1.0))


def test_a_small_dem_between_the_features_passes(tmp_path):
    sketch = Sketch(tmp_path)
    for corner in (-9000, 9000):
        sketch.way(box(corner, corner, corner + 10, corner + 10), building="yes")
    check(sketch, sketch.write_dem(1.0))


def test_a_dem_with_no_map_is_bare_terrain(tmp_path, cache):
    sketch = Sketch(tmp_path)
    sketch.write_dem(120.0)
    with Earth.open(tmp_path, cache=cache, workers=1) as earth:
        assert earth.ground_height(**sketch.at(0, 0)) == pytest.approx(120)


def test_a_drafted_road_is_driven_on_and_indexed_once(tmp_path, cache, caplog):
    sketch = Sketch(tmp_path)
    sketch.write_dem(120.0)
    sketch.way(line((-200, 0), (200, 0)), highway="primary")
    path = sketch.write_osm()
    path.write_text(path.read_text().replace(' id="', ' id="-').replace(' ref="', ' ref="-'))
    for _ in range(2):
        with caplog.at_level(logging.INFO), Earth.open(tmp_path, cache=cache, workers=1) as earth:
            assert earth.nearest_lane(**sketch.at(0, 0)).way_id == -1
    assert caplog.messages.count("Indexing map.osm") == 1


def test_what_a_killed_run_left_is_removed_and_what_is_being_written_stays(tmp_path):
    (left := tmp_path / "indexing-killed").mkdir()
    (left / "index.sqlite").touch()
    with scratch_folder(tmp_path) as running:
        for folder in (left, running):
            os.utime(folder, (0, 0))
        DiskCache(tmp_path).trim()
        assert list(tmp_path.iterdir()) == [running]


def test_a_lower_limit_shrinks_the_file_and_takes_the_oldest_indexes_that_are_not_in_use(tmp_path):
    with closing(DiskCache(tmp_path)) as cache:
        for number in range(40):
            cache.put(str(number), bytes(100_000))
    for age, name in enumerate(["index-newest", "names-old", "index-older", "index-held"]):
        (path := tmp_path / f"{name}.sqlite").write_bytes(bytes(200_000))
        os.utime(path, (9 - age, 9 - age))
    with in_use(path), closing(DiskCache(tmp_path, 1_000_000)) as cache:
        cache.trim()
        assert cache.get("39") and not cache.get("0")
    assert {path.stem for path in tmp_path.iterdir()} == {"tiles-1", "index-newest", "index-held"}
    assert 800_000 < sum(path.stat().st_size for path in tmp_path.iterdir()) < 1_000_000


@pytest.mark.parametrize(("total", "shares"), [(10, []), (200_000, [25, 50, 75, 100])])
def test_without_a_terminal_progress_is_a_few_lines(caplog, capsys, total, shares):
    with caplog.at_level(logging.INFO):
        assert list(Progress("Job").track("step", range(total), total)) == list(range(total))
    assert caplog.messages == [f"Job: step, {share}%" for share in shares]
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize("level", [logging.INFO, logging.WARNING])
def test_a_terminal_gets_a_bar_unless_the_log_is_quiet(tmp_path, caplog, monkeypatch, level):
    sketch = Sketch(tmp_path)
    sketch.way(box(0, 0, 50, 50), building="yes")
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    monkeypatch.setenv("TERM", "xterm")
    with caplog.at_level(level):
        build_index([sketch.write_osm("[b].osm")], tmp_path / "index.sqlite")
    assert ("Indexing [b].osm: features" in terminal.getvalue()) == (level == logging.INFO)
