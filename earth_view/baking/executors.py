"""Who does the work: processes of this machine, or a Dask cluster."""

import logging
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import AbstractContextManager, contextmanager
from itertools import islice
from typing import TypeVar

import loky

from earth_view.runtime.processes import start_pool
from terrain.errors import EarthViewError, InvalidInputError, UnavailableError

log = logging.getLogger(__name__)

Job = TypeVar("Job")
Result = TypeVar("Result")

# Enough to keep a large cluster busy, without handing its scheduler a whole country at once.
_JOBS_IN_FLIGHT = 1024
# In seconds.
_CONNECT_TIMEOUT = 10.0


def open_executor(scheduler: str | None, workers: int | None) -> AbstractContextManager[Executor]:
    return _cluster(scheduler) if scheduler else _processes(workers or loky.cpu_count())


def results(executor: Executor, work: Callable[[Job], Result], jobs: Iterable[Job]) -> Iterator[Result]:
    """In the order in which they are done."""
    waiting = iter(jobs)
    running: set[Future[Result]] = set()
    try:
        while running := running | {
            executor.submit(work, job) for job in islice(waiting, _JOBS_IN_FLIGHT - len(running))
        }:
            done, running = wait(running, return_when=FIRST_COMPLETED)
            yield from (future.result() for future in done)
    except EarthViewError:
        raise
    except Exception as error:
        # Each kind of executor has errors of its own for a worker that died or a scheduler that went away.
        raise EarthViewError(
            f"the workers failed, and the same command goes on from here: {error!r}"
        ) from error


@contextmanager
def _processes(count: int) -> Iterator[Executor]:
    pool = start_pool(count)
    try:
        yield pool
    finally:
        pool.shutdown(kill_workers=True)


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    try:
        import distributed
    except ImportError:
        raise EarthViewError("--scheduler needs Dask: in the repository, run pip install '.[dask]'") from None
    try:
        # A client that is given an unknown scheme hangs, and then reports only a timeout.
        distributed.comm.get_address_host_port(address)
    except (ValueError, NotImplementedError) as error:
        raise InvalidInputError(f"--scheduler: should be like tcp://HOST:8786, not {address!r}") from error
    try:
        client = distributed.Client(address, timeout=_CONNECT_TIMEOUT, set_as_default=False)
    except OSError as error:
        raise UnavailableError(f"no Dask scheduler answers at {address}") from error
    with client:
        if not client.nthreads():
            log.info("Waiting for a worker to join %s", address)
        yield client.get_executor(pure=False)
