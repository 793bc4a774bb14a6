"""Audits a whole place: `python -m benchmarks.audit PLACE`."""
