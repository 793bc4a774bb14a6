"""What is built once for all processes, and which code a result is keyed by."""

import subprocess
import sys

from terrain.caching import code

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
        "parts/first": "",
        "parts/second": "from terrain.parts.deep import THING",
        "parts/deep": "",
        "parts/apart": "",
    }
    (tmp_path / "terrain/parts").mkdir(parents=True)
    monkeypatch.setattr(code, "ROOT", tmp_path)

    def digest_with(changed):
        for name, text in files.items():
            (tmp_path / f"terrain/{name}.py").write_text(text + "\n# changed" * (name == changed))
        digest = code.code_digest("terrain.top")
        for cached in (code.code_digest, code._imports, code._source):
            cached.cache_clear()
        return digest

    assert [name for name in files if digest_with(name) == digest_with(None)] == ["parts/apart"]
