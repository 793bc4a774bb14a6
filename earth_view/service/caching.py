"""ETags, cache headers and compression."""

import gzip
import zlib

from flask import Response, request

from terrain.caching.stages import compress

# Smaller than this, in bytes, a reply gains nothing.
_WORTH_COMPRESSING = 2048
_COMPRESSED_ALREADY = "image/png", "image/webp"


def cacheable(data: bytes, media_type: str, *, is_gzipped: bool = False) -> Response:
    """By default a client must ask each time, since the next place on this port has the same URLs."""
    response = Response(data, content_type=media_type)
    response.cache_control.no_cache = True
    response.set_etag(f"{zlib.crc32(data):08x}-{len(data):x}", weak=True)
    response.vary.add("Accept-Encoding")
    if is_gzipped and _takes_gzip():
        response.content_encoding = "gzip"
    elif is_gzipped:
        response.data = gzip.decompress(data)
    response.make_conditional(request)
    return response


def keep_for(response: Response, seconds: int, *, is_shared: bool) -> Response:
    # The TileJSON holds the address that it was asked by.
    if seconds and response.status_code in (200, 304) and response.mimetype != "application/json":
        response.headers["Cache-Control"] = f"{'public' if is_shared else 'private'}, max-age={seconds}"
    return response


def finish(response: Response) -> Response:
    """For every reply."""
    response.headers.setdefault("Cache-Control", "no-store")
    response.headers["X-Content-Type-Options"] = "nosniff"
    is_plain = not response.content_encoding and response.mimetype not in _COMPRESSED_ALREADY
    if response.status_code == 200 and is_plain and (response.content_length or 0) > _WORTH_COMPRESSING:
        response.vary.add("Accept-Encoding")
        if _takes_gzip():
            response.direct_passthrough = False
            response.data, response.content_encoding = compress(response.data), "gzip"
            if etag := response.get_etag()[0]:
                response.set_etag(etag, weak=True)
    return response


def _takes_gzip() -> bool:
    return request.accept_encodings.quality("gzip") > 0
