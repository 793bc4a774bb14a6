import re
import runpy
import subprocess
import sys
from pathlib import Path

import pandas as pd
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


@pytest.mark.parametrize(
    "name", sorted({path.name for path in EXAMPLES.glob("*.py")} - {"join.py", "trips.py"})
)
def test_an_example_does_what_it_says(name, cache, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("EARTH_VIEW_CACHE", str(cache))
    monkeypatch.setattr(sys, "argv", [name])
    runpy.run_path(str(EXAMPLES / name))
    printed, (pattern, least) = capsys.readouterr().out, RESULTS[name]
    assert int(re.search(pattern, printed)[1]) >= least
    assert {path.name for path in tmp_path.iterdir()} == set(re.findall(r"\w+\.(?:png|gpx|geojson)", printed))


@pytest.mark.long
def test_trips_on_dask_are_gathered_into_one_table(cache, tmp_path, monkeypatch):
    monkeypatch.setenv("EARTH_VIEW_CACHE", str(cache))
    command = [sys.executable, EXAMPLES / "trips.py", "--trips", "4", "--radius", "300"]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    table = pd.read_csv(tmp_path / "trips.csv")
    assert "Arrived: 4 of 4" in printed and table.trip.tolist() == [0, 1, 2, 3]
    assert (table.distance / table.time).between(1, 15).all() and not table.contacts.any()
    # Rolling alone takes some 200 J for each metre.
    assert (table.energy / table.distance).between(100, 3000).all()
