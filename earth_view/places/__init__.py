"""Finding, opening and downloading the sources of a place."""
