"""Real data, which lies beside the checkout because it is other people's."""

import os
from pathlib import Path

import pytest

_BESIDE_CHECKOUT = Path(__file__).resolve().parents[3] / "shared"


def shared_path(relative):
    """A path under the shared folder. Without it the test skips, or in a CI run fails."""
    folder = Path(os.environ.get("EARTH_VIEW_SHARED") or _BESIDE_CHECKOUT)
    if not (folder / relative).exists():
        reason = f"needs real data, and {folder / relative} is absent: set EARTH_VIEW_SHARED"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return folder / relative
