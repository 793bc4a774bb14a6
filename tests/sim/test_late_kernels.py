"""A solver is compiled when it is first run, and not with the loop that may run it."""

import os
import subprocess
import sys

KERNELS = """
from terrain.kernels.jit import kernel, late_kernel

@kernel
def doubled(value):
    return 2 * value

@late_kernel
def fill(values, value):
    if value < 0:
        raise ValueError("negative")
    values[0] = doubled(value)

@kernel
def loop(values, value):
    if value:
        fill(values, value)
"""
SCRIPT = """
import numpy as np
from kernels import fill, loop

values = np.zeros(1)
loop(values, 0.0)
print(len(fill.signatures))
loop(values, 21.0)
print(len(fill.signatures), values[0], sum(loop.stats.cache_hits.values()))
try:
    loop(values, -1.0)
except ValueError as error:
    print(error)
"""


def test_a_late_kernel_is_bound_at_its_first_call_also_from_the_disk_and_its_errors_come_through(tmp_path):
    (tmp_path / "kernels.py").write_text(KERNELS)
    variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    for hits in (0, 1):
        printed = subprocess.check_output(
            [sys.executable, "-c", SCRIPT], cwd=tmp_path, env=variables, text=True
        )
        assert printed.split() == ["0", "1", "42.0", str(hits), "negative"]
