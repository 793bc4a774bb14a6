import time


def until(is_so):
    """The limit only keeps a failure from hanging."""
    deadline = time.monotonic() + 60
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.02)
