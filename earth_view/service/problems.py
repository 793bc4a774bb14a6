"""Errors as RFC 9457 problem documents."""

import logging
from http import HTTPStatus

from flask import Response, request
from werkzeug.exceptions import HTTPException, NotFound, RequestEntityTooLarge

from earth_view.errors import QuotaError
from sim.specs import Model
from terrain.errors import (
    ChangedError,
    EarthViewError,
    InvalidInputError,
    NotFoundError,
    RefusedError,
    UnavailableError,
)

log = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"
_STATUSES = {
    InvalidInputError: 422,
    NotFoundError: 404,
    RefusedError: 409,
    QuotaError: 429,
    UnavailableError: 503,
    ChangedError: 503,
}


class Problem(Model):
    type: str = "about:blank"
    title: str
    status: int
    detail: str


def problem(error: Exception) -> Problem:
    if isinstance(error, HTTPException):
        status, detail = error.code or 500, error.description or ""
    elif isinstance(error, EarthViewError):
        status = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 500)
        detail = str(error)
    else:
        log.error("A request failed", exc_info=error)
        status, detail = 500, "the server failed: its log has the cause"
    # It may quote half of a surrogate pair.
    return Problem(
        title=HTTPStatus(status).phrase, status=status, detail=detail.encode(errors="replace").decode()
    )


def too_large(limit: int) -> str:
    return f"body: it is larger than the limit of {limit >> 20} MiB"


def problem_headers(error: Exception) -> list[tuple[str, str]]:
    if isinstance(error, QuotaError) and error.retry_after:
        return [("Retry-After", str(error.retry_after)), ("Access-Control-Expose-Headers", "Retry-After")]
    return [h for h in error.get_headers() if h[0] == "Allow"] if isinstance(error, HTTPException) else []


def problem_response(error: Exception) -> Response:
    if isinstance(error, RequestEntityTooLarge):
        error.description = too_large(request.max_content_length or 0)
    elif isinstance(error, NotFound):
        error.description = f"no route or file is at {request.path[:200]}: /api/openapi.json lists the routes"
    found = problem(error)
    headers = problem_headers(error)
    if found.status == HTTPStatus.UNAUTHORIZED:
        headers.append(("WWW-Authenticate", "Bearer"))
    return Response(found.model_dump_json(), found.status, headers, content_type=MEDIA_TYPE)
