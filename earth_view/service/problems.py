"""Errors as RFC 9457 problem documents."""

import json
import logging
from http import HTTPStatus
from typing import Any

from flask import Response
from werkzeug.exceptions import HTTPException

from terrain.errors import EarthViewError, InvalidInputError, NotFoundError, RefusedError, UnavailableError

log = logging.getLogger(__name__)

_STATUSES = {InvalidInputError: 422, NotFoundError: 404, RefusedError: 409, UnavailableError: 503}


def problem(error: Exception) -> dict[str, Any]:
    if isinstance(error, HTTPException):
        status, detail = error.code or 500, error.description
    elif isinstance(error, EarthViewError):
        status, detail = _STATUSES.get(type(error), 500), str(error)
    else:
        log.error("A request failed", exc_info=error)
        status, detail = 500, "the server failed: its log has the cause"
    return {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status, "detail": detail}


def problem_response(error: Exception) -> Response:
    document = problem(error)
    headers = [h for h in error.get_headers() if h[0] == "Allow"] if isinstance(error, HTTPException) else []
    return Response(
        json.dumps(document), document["status"], headers, content_type="application/problem+json"
    )
