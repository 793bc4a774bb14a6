import os

# Before numba is imported. An index out of bounds then fails any test, also in servers and workers.
os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")

pytest_plugins = ["tests.support.valley"]
