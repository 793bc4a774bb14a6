"""A player's states, each as its difference from the last."""

import numpy as np

from earth_view.worlds.replication.kernels import pack_changes


class StatePacker:
    """It keeps every digit, and knows nothing of what a state holds, so an added kind's are packed too."""

    def __init__(self) -> None:
        self._last = np.frombuffer(b"", np.uint8)
        self._packed = np.zeros(0, np.uint8)

    def pack(self, state: bytes) -> bytes | None:
        """Return what has changed in this JSON text, or None if it has to be sent whole."""
        old, self._last = self._last, np.frombuffer(state, np.uint8)
        if len(self._packed) < len(state):
            self._packed = np.zeros(2 * len(state), np.uint8)
        size = pack_changes(old, self._last, self._packed)
        return self._packed[:size].tobytes() if 0 < size < 2**16 else None
