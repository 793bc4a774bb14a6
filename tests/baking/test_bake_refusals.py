import subprocess

import pytest
from pmtiles.reader import MemorySource, Reader, all_tiles
from pmtiles.tile import zxy_to_tileid
from pmtiles.writer import write

from earth_view import Earth, InvalidInputError, RefusedError, SourceError
from earth_view.baking.bake import bake
from earth_view.places.place import SourceOptions
from tests.support.hosts import Host
from tests.support.places import Sketch
from tests.support.server import COMMAND, environment


def rewritten(data, path, change):
    """The same tiles with other metadata, by the `pmtiles` package's own writer."""
    source = MemorySource(data)
    with write(path) as writer:
        for address, tile in all_tiles(source):
            writer.write_tile(zxy_to_tileid(*address), tile)
        writer.finalize(Reader(source).header(), change(Reader(source).metadata()))
    return path.read_bytes()


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 0xFF]) + data[at + 1 :]


def metadata_at(data):
    return Reader(MemorySource(data)).header()["metadata_offset"]


@pytest.mark.parametrize("is_hosted", [False, True])
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data, path: data[:-1], "cut short"),
        (lambda data, path: data[:50], "cut short"),
        (lambda data, path: flipped(data, 150), "is damaged"),
        (lambda data, path: flipped(data, metadata_at(data) + 50), "is damaged"),
        (lambda data, path: b"some other file", "is not a baked place"),
        (lambda data, path: rewritten(data, path, lambda notes: {}), "an ordinary PMTiles archive"),
        (
            lambda data, path: rewritten(data, path, lambda notes: {"earthView": {"version": 5}}),
            "of version 5, and this earth-view reads up to version 4: upgrade",
        ),
    ],
)
def test_an_unusable_archive_is_named(archive, tmp_path, spoil, cause, is_hosted):
    path = tmp_path / "bad.pmtiles"
    path.write_bytes(spoil(archive.read_bytes(), path))
    with Host(tmp_path) as host, pytest.raises(SourceError, match=rf"^bad\.pmtiles .*{cause}"):
        Earth.open(f"{host.url}/{path.name}" if is_hosted else path, cache=tmp_path)


def test_a_damaged_tile_is_an_error_and_never_ground(archive, cove, tmp_path):
    data = archive.read_bytes()
    for _, tile in (found for found in all_tiles(MemorySource(data)) if found[0][0] == 15):
        data = flipped(data, data.index(tile) + len(tile) // 2)
    (tmp_path / "bad").write_bytes(data)
    with (
        Earth.open(tmp_path / "bad", cache=tmp_path) as earth,
        pytest.raises(SourceError, match="is damaged"),
    ):
        earth.ground_height(**cove.at(100, 100))


def test_a_baked_place_takes_no_further_sources(archive, bed, cache):
    with pytest.raises(InvalidInputError, match="takes no --dem"):
        Earth.open(archive, dem=bed, cache=cache)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"options": SourceOptions(online=True)}, "never reads from a public server"),
        (
            {"options": SourceOptions(dem=["https://tiles.invalid/{z}/{x}/{y}.png"])},
            "tiles.invalid is not on this",
        ),
        ({"scheduler": "foo://127.0.0.1:0"}, "should be like tcp://HOST:8786"),
        ({"bbox": (9, 47, 8, 48)}, "west before east"),
        ({"bbox": (1, 1, 2, 2)}, "outside this place's data, which spans 7.9"),
    ],
)
def test_a_bad_option_is_named(cove, cache, tmp_path, options, cause):
    with pytest.raises(InvalidInputError, match=cause):
        bake(cove.folder, tmp_path / "out", cache=cache, **options)
    assert not list(tmp_path.iterdir())


def test_the_output_spoils_no_source(cove, cache):
    for name, cause in [("dem.tif", "is not replaced"), ("cove.pmtiles", "taken for one of its sources")]:
        with pytest.raises(InvalidInputError, match=cause):
            bake(cove.folder, cove.folder / name, cache=cache)


def test_too_large_a_place_is_refused(cache, tmp_path):
    sketch = Sketch(tmp_path / "country")
    sketch.write_dem(100.0, bounds=(-300_000, -300_000, 300_000, 300_000), pixel=10_000)
    with pytest.raises(RefusedError, match=r"about \d{3},\d{3} tiles.* --bbox"):
        bake(sketch.folder, tmp_path / "out", cache=cache)


def test_the_command_names_a_malformed_box_in_one_line(cove, tmp_path):
    command = [COMMAND, "bake", cove.folder, "--out", tmp_path / "out", "--bbox", "7,43,8"]
    result = subprocess.run(command, capture_output=True, text=True, env=environment())
    (line,) = result.stderr.splitlines()
    assert result.returncode == 2 and "--bbox: should be W,S,E,N" in line
