"""The pictures in the docs."""
