"""Vector tiles, turned into the same features as raw OpenStreetMap gives."""
