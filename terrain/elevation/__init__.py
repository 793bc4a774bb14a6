"""Digital elevation models, read in any CRS."""
