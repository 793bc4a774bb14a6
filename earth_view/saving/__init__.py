"""Snapshots, recordings and tracks."""
