"""Stock Firefox over WebDriver BiDi, with the few methods of a Playwright page that the four uses need.

Playwright drives only its own patched build.
"""

import itertools
import json
import os
import re
import shutil
import subprocess
import time
from contextlib import contextmanager
from types import SimpleNamespace

from websockets.sync.client import connect

# With no proxy and no names to look up, it can reach loopback alone.
PREFERENCES = {"network.dns.disabled": True, "network.proxy.type": 0, "webgl.force-enabled": True}
KEYS = {"Space": " ", "PageUp": "\ue00e"}
PATIENCE = 180


class FirefoxPage:
    def __init__(self, socket):
        self.errors, self._socket, self._ids = [], socket, itertools.count()
        self._send("session.new", capabilities={})
        self._send("session.subscribe", events=["log.entryAdded"])
        self._context = self._send("browsingContext.create", type="tab")["context"]
        self._send(
            "browsingContext.setViewport", context=self._context, viewport={"width": 640, "height": 360}
        )
        self._send("browsingContext.activate", context=self._context)
        self.keyboard = SimpleNamespace(
            down=lambda key: self._act("key", {"type": "keyDown", "value": KEYS.get(key, key)}),
            up=lambda key: self._act("key", {"type": "keyUp", "value": KEYS.get(key, key)}),
        )
        self.mouse = SimpleNamespace(click=self._click)

    def goto(self, url):
        self._send("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def evaluate(self, script, arg=None):
        call = f"const x = ({script}); return typeof x === 'function' ? x({json.dumps(arg)}) : x"
        expression = f"(async () => {{ {call} }})().then((x) => JSON.stringify(x ?? null))"
        target = {"context": self._context}
        reply = self._send("script.evaluate", expression=expression, target=target, awaitPromise=True)
        assert reply["type"] == "success", reply["exceptionDetails"]["text"]
        return json.loads(reply["result"]["value"])

    def wait_for_function(self, script, arg=None, polling=20):
        deadline = time.monotonic() + PATIENCE
        while not self.evaluate(f"(arg) => Boolean(({script})(arg))", arg):
            assert time.monotonic() < deadline and not self.errors, (script, self.errors)
            self.wait_for_timeout(polling)

    def wait_for_timeout(self, milliseconds):
        time.sleep(milliseconds / 1000)

    def _click(self, x, y):
        presses = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
        self._act("pointer", {"type": "pointerMove", "x": round(x), "y": round(y)}, *presses)

    def _act(self, device, *actions):
        source = {"type": device, "id": device, "actions": actions}
        self._send("input.performActions", context=self._context, actions=[source])

    def _send(self, method, **params):
        number = next(self._ids)
        self._socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (message := json.loads(self._socket.recv(PATIENCE))).get("id") != number:
            if message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]


@contextmanager
def _screen():
    """The variables of a virtual screen, without which Firefox on Linux has no WebGL."""
    if not shutil.which("Xvfb"):
        yield {}
        return
    with subprocess.Popen(["Xvfb", "-displayfd", "1"], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield {"DISPLAY": f":{server.stdout.readline().strip()}"}
        finally:
            server.terminate()


@contextmanager
def open_firefox(program, profile):
    """It fails on a script or shader error."""
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in PREFERENCES.items())
    (profile / "user.js").write_text("\n".join(lines))
    log = profile / "log"
    command = [program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    with (
        _screen() as screen,
        log.open("w") as output,
        subprocess.Popen(command, stdout=output, stderr=output, env=os.environ | screen) as process,
    ):
        try:
            while not (found := re.search(r"listening on (ws://\S+)\n", log.read_text())):
                assert process.poll() is None, log.read_text()
                time.sleep(0.1)
            with connect(f"{found[1]}/session", max_size=None, ping_interval=None, proxy=None) as socket:
                yield (page := FirefoxPage(socket))
        finally:
            process.terminate()
    assert not page.errors, page.errors
