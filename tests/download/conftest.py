import pytest

from earth_view.places.download import transfer
from terrain.caching.disk import DiskCache
from terrain.sources.remote.fetch import Fetcher
from tests.support.mirrors import Mirror


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    monkeypatch.setattr(transfer, "PAUSES", (0.0, 0.0))
    with Mirror(tmp_path) as mirror:
        yield mirror


@pytest.fixture
def fetcher(tmp_path):
    return Fetcher(DiskCache(tmp_path), offline=True)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "my places" / "moor"
