"""The errors that every package raises. They live here because `terrain` is the lowest layer."""


class EarthViewError(Exception):
    """A failure whose message names its cause and is fit to show to a user."""


class InvalidInputError(EarthViewError, ValueError):
    """An argument is malformed or out of range."""


class SourceError(EarthViewError):
    """A place or one of its files cannot be read."""


class UnavailableError(SourceError):
    """A remote source does not answer now, and may later."""


class ChangedError(SourceError):
    """A source was replaced while it was being read."""


class NotFoundError(EarthViewError):
    """An id or a tile names nothing."""


class RefusedError(EarthViewError):
    """A well-formed request cannot be carried out here or now."""
