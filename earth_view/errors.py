"""The errors that the package offers. The lowest layer defines them, since every layer raises them."""

from terrain.errors import *  # noqa: F403
