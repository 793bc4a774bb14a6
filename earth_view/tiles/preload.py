"""What the fork server imports, so that each worker starts at once."""

import gc

gc.disable()

import earth_view.tiles.source_backend  # noqa: E402, F401
from terrain.kernels.internals import load_compiler  # noqa: E402

load_compiler()
# A collection would write to every object, and so give each worker its own copy of it.
gc.freeze()
gc.enable()
