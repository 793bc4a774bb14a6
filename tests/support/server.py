"""The real `earth-view` command, as a subprocess."""

import os
import re
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

import httpx

COMMAND = str(
    Path(sysconfig.get_path("scripts"), "earth-view.exe" if sys.platform == "win32" else "earth-view")
)
# A cold start compiles the kernels.
_START_LIMIT = 300.0


def environment():
    """Without the user's own options, but with the providers that a test has set."""
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("EARTH_VIEW_") or name.startswith("EARTH_VIEW_ONLINE_")
    }


def serve_command(place, cache, *args):
    return [
        COMMAND,
        "serve",
        *([] if place is None else [str(place)]),
        "--offline",
        "--no-browser",
        "--port",
        "0",
        "--cache",
        str(cache),
        "--data",
        tempfile.mkdtemp(dir=os.environ.get("EARTH_VIEW_DATA")),
        *args,
    ]


class Server:
    """It leads a process group of its own, as a command in a terminal does."""

    def __init__(self, place, cache, *args):
        # A file, since a pipe that nobody reads would fill and block the server.
        handle, name = tempfile.mkstemp(".log", dir=cache)
        self._log = Path(name)
        self.process = subprocess.Popen(
            serve_command(place, cache, *args),
            stdout=handle,
            stderr=handle,
            env=environment(),
            start_new_session=True,
        )
        os.close(handle)

    @property
    def output(self):
        return self._log.read_text(errors="replace")

    def wait_for_url(self):
        """Once the solvers are ready, and without a slash at its end."""
        deadline = time.monotonic() + _START_LIMIT
        while not (found := re.search(r"(http://\S+)/ ", self.output)):
            assert self.process.poll() is None and time.monotonic() < deadline, f"no URL in: {self.output}"
            time.sleep(0.05)
        while httpx.get(f"{found[1]}/api/health", timeout=60).json()["preparing"]:
            assert time.monotonic() < deadline
            time.sleep(0.05)
        return found[1]

    def stop(self):
        self.process.terminate()
        try:
            self.process.wait(20)
        except subprocess.TimeoutExpired:
            self.process.kill()
            raise
