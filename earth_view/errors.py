"""The errors that the package offers. The lowest layer defines them, since every layer raises them."""

from terrain.errors import *  # noqa: F403
from terrain.errors import EarthViewError


class QuotaError(EarthViewError):
    """A visitor of a public service has used up a quota. It is a 429 over HTTP.

    Attributes:
        retry_after: The seconds after which there is more, or None if something has to be removed first.
    """

    def __init__(self, message: str, retry_after: int | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after
