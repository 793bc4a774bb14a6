"""What can be told of the page without a browser."""

import shutil
import subprocess

import pytest

from benchmarks.bundles import STATIC


def test_the_pages_unit_tests_pass():
    ran = subprocess.run(
        ["node", "test.js", "--test-reporter=spec"], cwd=STATIC, capture_output=True, encoding="utf-8"
    )
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert ran.stdout.count("✔") >= len(list(STATIC.glob("tests/*.test.js")))


@pytest.mark.parametrize(
    ("file", "imported", "cause"),
    [
        ("render/stage.ts", "../tiles/address", "Imports run one way"),
        ("cameras/boom.ts", "../audio/sources", "Imports run one way"),
        ("ui/icons.ts", "../earth-view", "Imports run one way"),
        ("page/address.ts", "../view/events", "only through the module"),
        ("newcomer/thing.ts", "../core/dom", "Give this folder its layer"),
        ("kinds/kind.ts", "./car", "noImportCycles"),
    ],
)
def test_the_lint_refuses_an_import_against_the_layers_or_in_a_circle(tmp_path, file, imported, cause):
    shutil.copytree(STATIC / "src", tmp_path / "src")
    shutil.copy(STATIC / "biome.json", tmp_path)
    source = tmp_path / "src" / file
    source.parent.mkdir(exist_ok=True)
    with source.open("a") as text:
        text.write(f'import type * as Other from "{imported}";\nexport type {{ Other }};\n')
    biome = STATIC / "node_modules" / "@biomejs" / "biome" / "bin" / "biome"
    linted = subprocess.run(["node", biome, "lint"], cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert linted.returncode == 1 and cause in linted.stderr
