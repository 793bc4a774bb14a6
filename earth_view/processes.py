"""What each of our worker processes does first."""

import os
import signal
import threading
import time

# In seconds.
_PARENT_CHECK = 0.5


def follow_parent(parent: int) -> None:
    """In a worker: leave Ctrl+C, which reaches the whole process group, to the parent, and end with it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    """A parent that is killed cannot end its workers."""
    while os.getppid() == parent or os.name == "nt":
        time.sleep(_PARENT_CHECK)
    os._exit(1)
