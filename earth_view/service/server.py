"""uvicorn, with Flask behind a2wsgi and the WebSocket beside it."""

import errno
import os
import socket
from collections.abc import Callable, Sequence
from typing import Any

import uvicorn
from a2wsgi import WSGIMiddleware

from earth_view.earth import Earth
from earth_view.service.app import VIEWS_EXTENSION, create_app
from earth_view.service.origins import Origins
from earth_view.service.stream import Message, Receive, Send, stream_view
from terrain.errors import EarthViewError

DEFAULT_PORT = 8000
# Most threads only wait for a tile, so there are enough to leave some for controls.
_REQUEST_THREADS = 64
_LARGEST_MESSAGE = 64 * 1024


def listen(host: str, port: int | None) -> socket.socket:
    """Bind first, so that a busy port is reported before any slow work. With no port given, any will do."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
        if os.name == "posix":
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((host, DEFAULT_PORT if port is None else port))
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return listen(host, 0)
        raise EarthViewError(
            f"cannot listen on {host}, port {port or DEFAULT_PORT}: {error.strerror}"
        ) from error
    return listener


def run_server(
    earth: Earth, listener: socket.socket, on_ready: Callable[[], None], allow_origins: Sequence[str] = ()
) -> None:
    """Serve until interrupted."""
    flask_app: Any = create_app(earth, allow_origins=allow_origins)
    origins = Origins(allow_origins)
    http: Any = WSGIMiddleware(flask_app, workers=_REQUEST_THREADS)

    async def application(scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":
            await stream_view(flask_app.extensions[VIEWS_EXTENSION], origins, scope, receive, send)
        else:
            await http(scope, receive, send)

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            on_ready()

        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            # Requests that wait for tiles end at once.
            earth.close()
            await super().shutdown(sockets)

    config = uvicorn.Config(
        application,
        lifespan="off",
        log_level="warning",
        ws="websockets-sansio",
        ws_max_size=_LARGEST_MESSAGE,
        ws_per_message_deflate=False,
        timeout_graceful_shutdown=2,
    )
    Server(config).run([listener])
