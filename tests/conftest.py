from contextlib import ExitStack

import pytest
from hypothesis import settings

from tests.support.server import Server
from tests.support.shared import shared_path

# The same examples on every run, and no deadline, since a first call compiles kernels.
settings.register_profile("repeatable", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("repeatable")


@pytest.fixture(scope="session")
def shared():
    """`shared("places/faroe")` is that path in the real data."""
    return shared_path


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(scope="session")
def serve(cache):
    """`serve(place, *args)` is the URL, with no final slash, of a server that the whole session shares."""
    urls = {}

    def url_of(place, *args):
        key = str(place), args
        if key not in urls:
            server = Server(place, cache, *args)
            servers.callback(server.stop)
            urls[key] = server.wait_for_url()
        return urls[key]

    with ExitStack() as servers:
        yield url_of
