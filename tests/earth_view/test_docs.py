import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLES = [
    pytest.param(code, id=page.name)
    for page in PAGES
    for code in re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
]


@pytest.mark.parametrize("code", EXAMPLES)
def test_an_example_runs(code, cache, monkeypatch, capfd):
    monkeypatch.setenv("EARTH_VIEW_CACHE", str(cache))
    exec(code, {"__name__": "__main__"})
    printed, errors = capfd.readouterr()
    assert printed and "nan" not in printed and not errors


def test_links_lead_to_files():
    links = [
        (page, link) for page in PAGES for link in re.findall(r"\]\(([\w./-]+)[)#]", page.read_text("utf-8"))
    ]
    assert links
    assert [link for page, link in links if not (page.parent / link).exists()] == []


@pytest.mark.skipif(not (shutil.which("curl") and shutil.which("sh")), reason="needs curl and a shell")
def test_the_curl_examples_run(serve, valley):
    blocks = [
        x for page in PAGES[::-1] for x in re.findall(r"```sh\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    ]
    scripts = [x.replace("localhost:8000", serve(valley.folder)) for x in blocks if "curl " in x]
    assert len(scripts) >= 2
    for script in scripts:
        printed = subprocess.run(["sh", "-ec", script], capture_output=True, text=True, check=True).stdout
        assert printed and '"detail"' not in printed
