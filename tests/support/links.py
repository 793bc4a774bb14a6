"""A slow link to a server on loopback, which can be cut."""

import asyncio
import contextlib
import threading
from urllib.parse import urlsplit


class Link:
    """Adds `round_trip` seconds, half each way. While `is_cut`, it closes whatever connects."""

    def __init__(self, url, round_trip):
        self._port, self._delay = urlsplit(url).port, round_trip / 2
        self._writers = set()
        self.is_cut = False

    def __enter__(self):
        ready = threading.Event()
        self._thread = threading.Thread(target=asyncio.run, args=(self._serve(ready),))
        self._thread.start()
        ready.wait()
        return self

    def __exit__(self, *_):
        self.cut()
        self._loop.call_soon_threadsafe(self._is_done.set)
        self._thread.join()

    def cut(self):
        self.is_cut = True
        self._loop.call_soon_threadsafe(lambda: [writer.transport.abort() for writer in self._writers])

    async def _serve(self, ready):
        self._loop, self._is_done = asyncio.get_running_loop(), asyncio.Event()
        server = await asyncio.start_server(self._join, "127.0.0.1", 0)
        self.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        ready.set()
        await self._is_done.wait()
        server.close()

    async def _join(self, reader, writer):
        if self.is_cut:
            writer.close()
            return
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self._port)
        self._writers |= {writer, far_writer}
        with contextlib.suppress(asyncio.CancelledError):
            await asyncio.gather(self._carry(reader, far_writer), self._carry(far_reader, writer))

    async def _carry(self, reader, writer):
        with contextlib.suppress(ConnectionError):
            while data := await reader.read(2**16):
                self._loop.call_later(
                    self._delay, lambda data=data: writer.is_closing() or writer.write(data)
                )
        await asyncio.sleep(2 * self._delay)
        writer.close()
