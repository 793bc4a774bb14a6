import gc
import os
import runpy
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

import loky
import pytest
from hypothesis import settings
from xdist.scheduler import LoadFileScheduling

from earth_view import Earth
from earth_view.places.source_types import SOURCE_TYPES
from earth_view.runtime.memory import GC_THRESHOLD
from earth_view.runtime.processes import start_fork_server
from earth_view.tiles.products.registry import PRODUCTS
from sim.kinds import registry
from tests.support.server import Server
from tests.support.shared import shared_path
from tests.support.visits import Visit

# The same examples on every run, and no deadline, since a first call compiles kernels.
settings.register_profile("repeatable", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("repeatable")
gc.set_threshold(GC_THRESHOLD)


class _BakingTogether(LoadFileScheduling):
    """These files share an archive, which each process would otherwise bake for itself."""

    def _split_scope(self, nodeid):
        return "baking" if nodeid.startswith("tests/baking/") else super()._split_scope(nodeid)


def pytest_xdist_make_scheduler(config, log):
    return _BakingTogether(config, log) if config.getvalue("dist") == "loadfile" else None


@pytest.fixture(scope="session", autouse=True)
def share_of_cores():
    """Each tile worker decodes and grades for itself, so more of them than cores only repeat work."""
    cores = max(loky.cpu_count() // int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 1)), 1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LOKY_MAX_CPU_COUNT", str(cores))
        patch.setenv("OPENBLAS_NUM_THREADS", str(cores))
        yield


@pytest.fixture(autouse=True)
def built_in_extensions():
    """A product, a source or a kind that one test adds is gone for the next."""
    types = SOURCE_TYPES.copy()
    with mock.patch.dict(PRODUCTS), mock.patch.dict(registry.KINDS), mock.patch.dict(registry._BY_SPEC):
        yield
    SOURCE_TYPES[:] = types


@pytest.fixture(scope="session", autouse=True)
def own_data_folder(tmp_path_factory):
    """No test touches the stamps of whoever runs it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EARTH_VIEW_DATA", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture(scope="session", autouse=True)
def guard_log(tmp_path_factory):
    """Python runs `sitecustomize` at start, so the guard holds in servers and tile workers too."""
    guard, log = Path(__file__).parent / "support" / "guard", tmp_path_factory.mktemp("guard") / "log"
    log.touch()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NETWORK_GUARD_LOG", str(log))
        patch.setenv("PYTHONPATH", str(guard), prepend=os.pathsep)
        # Through a proxy on loopback a request could still leave.
        for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
            patch.delenv(name)
        runpy.run_path(str(guard / "sitecustomize.py"))
        yield log


@pytest.fixture(scope="session", autouse=True)
def forked_workers(guard_log, share_of_cores):
    """Hundreds of tests would each wait two seconds for a worker's imports. Scripts still spawn theirs."""
    start_fork_server()


@pytest.fixture(autouse=True)
def no_public_host(guard_log):
    yield
    hosts = guard_log.read_text().split()
    guard_log.write_text("")
    assert not hosts, f"the test tried to contact {', '.join(hosts)}"


@pytest.fixture(scope="session")
def shared():
    """`shared("places/faroe")` is that path in the real data."""
    return shared_path


@pytest.fixture(scope="session")
def cache(tmp_path_factory, worker_id):
    """One for the whole run, so that xdist's processes share indexes, tiles and the practice region."""
    own = tmp_path_factory.getbasetemp()
    folder = (own if worker_id == "master" else own.parent) / "cache"
    folder.mkdir(exist_ok=True)
    return folder


@pytest.fixture(scope="module")
def visit(cache):
    """`visit(sketch)` writes a sketch's map and opens it, until the module's tests are done."""
    with ExitStack() as stack:

        def open_sketch(sketch, **options):
            sketch.write_osm()
            earth = stack.enter_context(Earth.open(sketch.folder, cache=cache, workers=1, **options))
            return Visit(sketch, earth)

        yield open_sketch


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
