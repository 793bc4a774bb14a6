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
def test_an_example_runs(code, cache, monkeypatch, capfd, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("EARTH_VIEW_CACHE", str(cache))
    exec(code, {"__name__": "__main__"})
    printed, errors = capfd.readouterr()
    assert printed and "nan" not in printed and not errors


def prose_of(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)


def anchors_of(page):
    """The anchors that GitHub gives a page's headings."""
    headings = re.findall(r"^#+ (.+)$", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links():
    """Each link within the repository as its page, its target and its anchor, which may be empty."""
    return [
        (page, page.parent / path if path else page, anchor)
        for page in (*PAGES, ROOT / "CHANGELOG.md")
        for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([^)]*))?\)", prose_of(page))
    ]


def test_links_lead_to_files():
    assert links()
    assert [f"{page.name}: {target.name}" for page, target, _ in links() if not target.exists()] == []


def test_links_lead_to_headings():
    anchored = [(page, target, anchor) for page, target, anchor in links() if anchor and target.exists()]
    assert anchored
    assert [
        f"{page.name}: {target.name}#{anchor}"
        for page, target, anchor in anchored
        if anchor not in anchors_of(target)
    ] == []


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
