import os
import subprocess
import sys
from pathlib import Path

import pytest


def test_the_guard_stops_this_process_and_its_children(tmp_path, monkeypatch):
    """The event is raised by hand, so no lookup could follow even if the guard were gone."""
    monkeypatch.setenv("NETWORK_GUARD_LOG", str(tmp_path / "log"))
    with pytest.raises(PermissionError):
        sys.audit("socket.getaddrinfo", "here.invalid", 80, 0, 0, 0)
    script = "import sys; sys.audit('socket.getaddrinfo', 'child.invalid', 80, 0, 0, 0)"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode
    assert Path(os.environ["NETWORK_GUARD_LOG"]).read_text().split() == ["here.invalid", "child.invalid"]
