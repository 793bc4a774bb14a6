"""Writing a place into one archive, and serving it from there."""
