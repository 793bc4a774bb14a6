"""uvicorn, with Flask and the WebSocket beside it."""

import asyncio
import errno
import os
import socket
import sys
from collections.abc import Callable, Sequence
from typing import Any

import uvicorn
from werkzeug.middleware.proxy_fix import ProxyFix

from earth_view.api.earth import Earth
from earth_view.service.app import ACCESS_EXTENSION, METER_EXTENSION, VIEWS_EXTENSION
from earth_view.service.asgi import Http, Message, Receive, Send
from earth_view.service.metered_streams import MeteredStreams
from earth_view.service.stream import Streams
from terrain.errors import EarthViewError

DEFAULT_PORT = 8000
_LARGEST_MESSAGE = 64 * 1024
# The clock gives up the GIL in each kernel, and then waits up to so many seconds for a busy thread to do so.
_SWITCH_INTERVAL = 0.001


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
    earth: Earth, app: Any, listener: socket.socket, on_ready: Callable[[], None], proxies: Sequence[str] = ()
) -> None:
    """Serve an app from `create_app` until interrupted. Only `proxies` may say whom a request is from."""
    views, access = app.extensions[VIEWS_EXTENSION], app.extensions[ACCESS_EXTENSION]
    if not access.is_private:
        # They shape only the addresses in replies, so a client that forges them misleads itself alone.
        app.wsgi_app = ProxyFix(app.wsgi_app, x_for=0, x_proto=1, x_host=1, x_prefix=1)
    meter, streams = app.extensions[METER_EXTENSION], Streams(views, access)
    http = Http(app, access, meter)
    websockets = MeteredStreams(streams, views, meter.budgets) if meter else streams
    sys.setswitchinterval(_SWITCH_INTERVAL)

    async def application(scope: Message, receive: Receive, send: Send) -> None:
        await (websockets if scope["type"] == "websocket" else http).serve(scope, receive, send)

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            views.clock.audience = streams
            self._beat = asyncio.create_task(streams.beat())
            await super().startup(sockets)
            on_ready()

        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            # Requests that wait for tiles end at once.
            http.give_up()
            views.close()
            earth.close()
            views.clock.audience = None
            await super().shutdown(sockets)

    config = uvicorn.Config(
        application,
        lifespan="off",
        forwarded_allow_ips=list(proxies) if meter else None,
        log_level="warning",
        ws="websockets-sansio",
        ws_max_size=_LARGEST_MESSAGE,
        ws_per_message_deflate=False,
        timeout_graceful_shutdown=2,
    )
    Server(config).run([listener])
