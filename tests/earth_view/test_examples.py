import re
import runpy
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
# What each prints, with a number that is at least so large.
RESULTS = {
    "custom_pack.py": (r"Rally car: (\d+)", 30),
    "drive.py": (r"Drove (\d+) m", 100),
    "ferry.py": (r"Carried (\d+) m", 80),
    "fleet.py": (r"car: 100 at (\d+)", 3),
    "flight.py": (r"Climbed (\d+) m", 50),
}


@pytest.mark.parametrize("name", sorted(path.name for path in EXAMPLES.glob("*.py")))
def test_an_example_does_what_it_says(name, cache, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("EARTH_VIEW_CACHE", str(cache))
    monkeypatch.setattr(sys, "argv", [name])
    runpy.run_path(str(EXAMPLES / name))
    printed, (pattern, least) = capsys.readouterr().out, RESULTS[name]
    assert int(re.search(pattern, printed)[1]) >= least
    assert {path.name for path in tmp_path.iterdir()} == set(re.findall(r"\w+\.(?:png|gpx|geojson)", printed))
