"""The engine and the service beside their peers: `python -m benchmarks.engine`."""
