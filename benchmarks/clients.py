"""What the benchmarks of the service put on it: views, tile requests and a watch on its memory."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Self

import httpx
import psutil
from websockets.sync.client import ClientConnection, connect


def open_view(url: str, start: dict[str, float], mode: dict[str, Any]) -> str:
    """A real-time one, with traffic. Returns the URL of its stream."""
    with httpx.Client(base_url=url, timeout=None) as client:
        view = client.post("/api/views", json=start).raise_for_status().json()["id"]
        client.post(f"/api/views/{view}/mode", json=mode).raise_for_status()
    return f"{url.replace('http', 'ws', 1)}/api/views/{view}/stream"


@contextmanager
def streaming(url: str, start: dict[str, float], mode: dict[str, Any]) -> Iterator[ClientConnection]:
    with connect(open_view(url, start, mode), max_queue=None, max_size=None, proxy=None) as stream:
        yield stream


class _Background:
    """Repeats `_turn` on some threads, for the length of a `with` block."""

    def __init__(self, threads: int) -> None:
        self._stop = threading.Event()
        self._threads = [threading.Thread(target=self._repeat) for _ in range(threads)]

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        for thread in self._threads:
            thread.join()

    def _repeat(self) -> None:
        while not self._stop.is_set():
            self._turn()

    def _turn(self) -> None:
        raise NotImplementedError


class TileTraffic(_Background):
    def __init__(self, url: str, next_path: Callable[[], str], *, threads: int, pause: float = 0.0) -> None:
        super().__init__(threads)
        self._client, self._next_path, self._pause = (
            httpx.Client(base_url=url, timeout=None),
            next_path,
            pause,
        )
        self.seconds: list[float] = []
        self.errors: list[str] = []

    def _turn(self) -> None:
        start = time.perf_counter()
        try:
            with self._client.stream("GET", self._next_path()) as response:
                for _ in response.raise_for_status().iter_raw():
                    pass
            self.seconds.append(time.perf_counter() - start)
        except httpx.HTTPError as error:
            self.errors.append(str(error))
        self._stop.wait(self._pause)


class Memory(_Background):
    """The resident bytes of a process and its children, each `period`. Shared pages count once, on Linux."""

    def __init__(self, process_id: int, period: float = 0.5) -> None:
        super().__init__(1)
        self._process, self._period = psutil.Process(process_id), period
        self.samples: list[int] = []

    def _turn(self) -> None:
        with suppress(psutil.NoSuchProcess):
            family = self._process, *self._process.children(recursive=True)
            self.samples.append(sum(_share_of_memory(process) for process in family))
        self._stop.wait(self._period)


def _share_of_memory(process: psutil.Process) -> int:
    memory = process.memory_full_info()
    return int(getattr(memory, "pss", memory.rss))
