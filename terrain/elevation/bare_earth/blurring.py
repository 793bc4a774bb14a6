"""Gaussian blurs of small square rasters. As products of matrices they are quicker than SciPy's filters."""

from functools import lru_cache

import numpy as np
from scipy import ndimage

from terrain.arrays import Floats


def blur(rasters: Floats, cells: float, *, keeps_slopes: bool = False) -> Floats:
    """Over the last two axes. A raster is mirrored at its rim, or through it so that its slopes go on."""
    # Rounded, so that windows at about one latitude share their matrices.
    matrix = _matrix(rasters.shape[-1], round(float(cells), 1), keeps_slopes)
    return np.asarray(matrix @ rasters.astype(np.float32) @ matrix.T)


@lru_cache(24)
def _matrix(size: int, cells: float, keeps_slopes: bool) -> Floats:
    rim = int(3 * cells) + 1
    padded = np.pad(
        np.eye(size), ((rim, rim), (0, 0)), "reflect", reflect_type="odd" if keeps_slopes else "even"
    )
    return np.asarray(
        ndimage.gaussian_filter1d(padded, max(cells, 0.1), axis=0, truncate=3.0)[rim:-rim], np.float32
    )
