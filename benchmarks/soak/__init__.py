"""The service under load for a long time."""
