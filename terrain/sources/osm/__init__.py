"""OpenStreetMap files, indexed once and read by area."""
