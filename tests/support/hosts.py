"""A static host on loopback, with range requests and faults on demand."""

import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit


class Host(ThreadingHTTPServer):
    """Serves `bodies` by path, and else the files of `folder`. Use it in a `with` block.

    `fault(path)` may return a status, a (status, headers) pair, or "stall", "cut", "half" or "html".
    `headers_of(path)` may return more headers. With `has_ranges` false it ignores `Range`.
    """

    def __init__(self, folder=None, bodies=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.folder, self.bodies = folder, dict(bodies or {})
        self.fault = lambda path: None
        self.headers_of = lambda path: {}
        self.has_ranges = True
        self.requests = []
        """(time, path with its query, headers) of each."""
        self.busy = self.busiest = 0
        self.lock = threading.Lock()
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """Clients that give up are expected."""

    def body_of(self, path):
        if path in self.bodies or not self.folder:
            return self.bodies.get(path)
        file = Path(self.folder, path.lstrip("/"))
        return file.read_bytes() if ".." not in path and file.is_file() else None


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        host = self.server
        with host.lock:
            host.requests.append((time.monotonic(), self.path, dict(self.headers)))
            host.busy += 1
            host.busiest = max(host.busiest, host.busy)
        path = unquote(urlsplit(self.path).path)
        try:
            fault, body = host.fault(path), host.body_of(path)
        finally:
            # Before the reply, or a client's next request could be counted with this one.
            with host.lock:
                host.busy -= 1
        self._answer(path, fault, body)

    def _answer(self, path, fault, body):
        status, headers = (
            fault if isinstance(fault, tuple) else (fault if isinstance(fault, int) else 200, {})
        )
        if fault == "stall":
            time.sleep(2)
            return
        if fault == "html":
            body, headers = b"<!doctype html><title>Sign in to this network</title>", {}
        if body is None or status != 200:
            status, body = 404 if status == 200 else status, b""
        elif self.server.has_ranges and (
            span := re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", ""))
        ):
            first, last = int(span[1]), min(int(span[2] or len(body)), len(body) - 1)
            status, headers = (
                206 if first <= last else 416,
                {"Content-Range": f"bytes {first}-{last}/{len(body)}"},
            )
            body = body[first : last + 1]
        body = body[: len(body) // 2] if fault == "half" else body
        self.send_response(status)
        for name, value in {**self.server.headers_of(path), **headers, "Content-Length": len(body)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if fault == "cut" else body)

    def log_message(self, *_):
        pass
