"""Where a public service's requests meet their visitors' quotas of processor time."""

import re

from flask import Flask, g, request
from werkzeug.exceptions import RequestEntityTooLarge

from earth_view.runtime.callers import Visitor, current_payer
from earth_view.service.budgets import Bill, Budgets
from earth_view.service.quotas import PUBLIC_SHARE, Quotas
from earth_view.service.visitors import KEY_HEADER, identify

# These cost little and always the same, and a page asks for them before it sends its key.
_FREE = re.compile(r"(?!/api/|/tiles/)|/api/(health|place|types|person)$")


class Meter:
    def __init__(self, quotas: Quotas, largest_document: int) -> None:
        self.quotas, self.budgets = quotas, Budgets(quotas)
        self.largest_body = int(PUBLIC_SHARE * largest_document)

    def admit(self, method: str, path: str, key: str | None, address: str | None) -> Visitor | None:
        """Return who pays for a request, or None if it is free. Raises `QuotaError`."""
        if method == "OPTIONS" or _FREE.match(path):
            return None
        visitor = identify(key, address)
        if _may_refuse(method, path):
            self.budgets.check("cpu", visitor)
        return visitor

    def guard(self, app: Flask) -> None:
        @app.before_request
        def open_bill() -> None:
            method, path = request.method, request.path
            if visitor := self.admit(method, path, request.headers.get(KEY_HEADER), request.remote_addr):
                if (request.content_length or 0) > self.largest_body:
                    request.max_content_length = self.largest_body
                    raise RequestEntityTooLarge
                is_tile, may_stop = path.startswith("/tiles/"), _may_refuse(method, path)
                g.bill = Bill(self.budgets, visitor, is_for_scenery=is_tile, may_stop=may_stop)
                current_payer.set(g.bill)
                g.bill.begin()

        @app.teardown_request
        def close_bill(_: BaseException | None) -> None:
            if bill := g.pop("bill", None):
                current_payer.set(None)
                bill.settle()


def _may_refuse(method: str, path: str) -> bool:
    """A visitor can always see what is used, and give something up."""
    return method != "DELETE" and path != "/api/quota"
