"""Trying a request again, for tiles and for long downloads alike."""

import math
import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

Result = TypeVar("Result")

_pause = time.sleep


class TransientError(Exception):
    """A failure that another attempt may mend, after `wait` seconds if the server names them."""

    def __init__(self, reason: str, wait: float = 0.0) -> None:
        super().__init__(reason)
        self.wait = wait


def with_retries(
    attempt: Callable[[], Result], pauses: Sequence[float], longest: float, progress: Callable[[], int] = int
) -> Result:
    """Repeat an attempt after each of some pauses, in seconds, which start over whenever `progress` grows.

    Its `TransientError` is raised once the pauses are used up, or if the server wants more than `longest`.
    """
    # Only now, so that a place of local files saves its 3 MB in each process.
    from tenacity import Retrying, retry_if_exception_type

    furthest, left = progress(), iter(pauses)

    def wait(state: Any) -> float:
        nonlocal furthest, left
        if progress() > furthest:
            furthest, left = progress(), iter(pauses)
        return float(max(next(left, math.inf), state.outcome.exception().wait))

    retry = retry_if_exception_type(TransientError)
    return Retrying(_pause, lambda state: state.upcoming_sleep > longest, wait, retry, reraise=True)(attempt)
