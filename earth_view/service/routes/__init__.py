"""Each route parses, calls one method and returns."""
