"""The practice airfield, which a view can raise anywhere."""
