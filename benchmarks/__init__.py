"""Measurements of the product. They are not tests, and are not installed."""
