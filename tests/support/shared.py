"""Real data, which lies beside the checkout because it is other people's."""

import os
from pathlib import Path

import pytest

_BESIDE_CHECKOUT = Path(__file__).resolve().parents[3] / "shared"


def shared_path(relative):
    """A path under the shared folder. Without it the test skips, but a gap in it fails a CI run."""
    folder = Path(os.environ.get("EARTH_VIEW_SHARED") or _BESIDE_CHECKOUT)
    if not folder.is_dir():
        pytest.skip(f"needs real data, and {folder} is absent: set EARTH_VIEW_SHARED")
    if not (folder / relative).exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{folder} lacks {relative}")
    return folder / relative
