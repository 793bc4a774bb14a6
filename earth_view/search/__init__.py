"""Finding a position by its name, its coordinates or a link to it."""

from earth_view.search.photon import PHOTON
from earth_view.search.results import SearchResult
from earth_view.search.search import Search

__all__ = ["PHOTON", "Search", "SearchResult"]
