"""Elevation files, read in any format and CRS."""
