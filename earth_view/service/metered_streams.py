"""A public service's streams, whose messages are charged to the visitors of their views."""

import asyncio
import json
from collections import Counter
from contextlib import suppress

from earth_view.errors import QuotaError
from earth_view.runtime.callers import Visitor
from earth_view.service.asgi import Message, Receive, Send
from earth_view.service.budgets import Budgets
from earth_view.service.problems import problem
from earth_view.service.stream import Streams
from earth_view.service.views import Views

# A page has one, and for a while a second whose link has died.
MOST_STREAMS_IN_PUBLIC = 4
_TOO_MUCH = 4429
# In seconds: about what a message costs, since the event loop's time cannot be told apart by visitor.
_PRICE = 0.0002
# Past the quota, a message is read only so often. That still steers.
_SLOW_PERIOD = 1 / 30


class MeteredStreams:
    def __init__(self, streams: Streams, views: Views, budgets: Budgets) -> None:
        self._streams, self._views, self._budgets = streams, views, budgets
        self._open = Counter[str]()

    async def serve(self, scope: Message, receive: Receive, send: Send) -> None:
        view_id, is_told = scope["path"].removeprefix("/api/views/").removesuffix("/stream"), False

        async def paid_for() -> Message:
            nonlocal is_told
            message = await receive()
            if message["type"] == "websocket.receive" and (visitor := self._views.visitor_of(view_id)):
                if self._budgets.has_time(visitor):
                    self._budgets.charge("cpu", visitor, _PRICE, with_address=False)
                    is_told = False
                else:
                    if not is_told:
                        is_told = True
                        await self._tell(visitor, send)
                    await asyncio.sleep(_SLOW_PERIOD)
            return message

        if self._open[view_id] >= MOST_STREAMS_IN_PUBLIC:
            reason = f"a view has at most {MOST_STREAMS_IN_PUBLIC} streams"
            await receive()
            await send({"type": "websocket.accept"})
            await send({"type": "websocket.close", "code": _TOO_MUCH, "reason": reason})
            return
        self._open[view_id] += 1
        try:
            await self._streams.serve(scope, paid_for, send)
        finally:
            self._open -= Counter([view_id])

    async def _tell(self, visitor: Visitor, send: Send) -> None:
        try:
            self._budgets.check("cpu", visitor)
        except QuotaError as error:
            # The client may have gone, which the next message says.
            with suppress(OSError, RuntimeError):
                text = json.dumps({"problem": problem(error).model_dump()})
                await send({"type": "websocket.send", "text": text})
