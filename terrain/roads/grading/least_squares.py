"""Sparse least squares with one-sided limits, each a penalty that applies only while it is broken."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import SuperLU, splu

from terrain.arrays import Bools, Floats
from terrain.roads.grading.cholesky import solve_in_order

# Stiff limits let go one at a time, so they are first tried soft, and then stiffened by these steps.
_SOFTENING = (1e-5, 1e-4, 1e-3, 1e-2, 1e-1, 1.0)
_MOST_ROUNDS = 30
# An unknown that moves less than the first is left out of a round. Under the second it has settled.
_STILL, _SETTLED = 2e-5, 2e-3
# A weight that is lost in rounding, but still shows which unknowns a limit ties together.
_NEGLIGIBLE = 1e-40


class Limits(NamedTuple):
    """`rows @ unknowns >= least`."""

    rows: sparse.csr_matrix
    least: Floats

    @classmethod
    def either_way(cls, rows: sparse.csr_matrix, most: Floats) -> "Limits":
        """`abs(rows @ unknowns) <= most`."""
        return cls(sparse.vstack([rows, -rows]), np.tile(-most, 2))

    def weighted(self, weight: float) -> "Limits":
        return Limits(self.rows * weight**0.5, self.least * weight**0.5)

    def shortfalls(self, unknowns: Floats) -> Floats:
        return np.asarray(np.maximum(self.least - self.rows @ unknowns, 0.0))


def squared(*blocks: sparse.csr_matrix) -> sparse.csr_matrix:
    rows = sparse.vstack(blocks, "csr")
    return rows.T @ rows


def factorise(system: sparse.csr_matrix) -> SuperLU:
    # A road network's factors are too sparse to gain from dense blocks.
    return splu(
        system.tocsc(),
        "MMD_AT_PLUS_A",
        diag_pivot_thresh=0.0,
        relax=1,
        panel_size=1,
        options={"SymmetricMode": True},
    )


def solve_within(system: sparse.csr_matrix, load: Floats, limits: Sequence[Limits]) -> Floats:
    """Limits are few and local, so most rounds solve only for the unknowns that they have moved."""
    rows = sparse.vstack([limit.rows for limit in limits], "csr")
    # The order that suits the system with all its limits suits its parts, and it with only some of them.
    factors = factorise(system + _NEGLIGIBLE * squared(rows))
    order = np.argsort(factors.perm_c)
    system, free, rows = system.tocsr()[order][:, order], factors.solve(load)[order], rows[:, order]
    # From here on the unknowns are changes from the free solution.
    whole = Limits(rows, np.concatenate([limit.least for limit in limits]) - rows @ free)
    changes, is_moved = np.zeros(len(free)), np.zeros(len(free), bool)
    newton = _Newton(system, whole)
    for attempt in range(_MOST_ROUNDS):
        step = newton.step(changes)
        if np.abs(step).max() < _SETTLED:
            break
        is_moved |= np.abs(step) > _STILL
        columns = rows[:, is_moved]
        is_touched = np.diff(columns.indptr) > 0
        part, local = system[is_moved][:, is_moved], Limits(columns[is_touched], whole.least[is_touched])
        before = changes.copy()
        for softness in _SOFTENING[-1 if attempt else 0 :]:
            # A soft solution is only a start for the next.
            steps = _MOST_ROUNDS if softness == 1 else 1
            changes[is_moved] = _descend(part, local.weighted(softness), changes[is_moved], steps)
        if (changes == before).all():
            break
    return np.asarray((free + changes)[factors.perm_c])


def solve_some(
    system: sparse.csr_matrix, load: Floats, limits: Sequence[Limits], solved: Floats, is_free: Bools
) -> Floats:
    """Solve again for some of the unknowns, while the others keep their values."""
    system, result = system.tocsr()[is_free], solved * ~is_free
    own = []
    for rows, least in limits:
        columns = rows.tocsr()[:, is_free]
        is_touched = np.diff(columns.indptr) > 0
        own.append(Limits(columns[is_touched], (least - rows @ result)[is_touched]))
    result[is_free] = solve_within(system[:, is_free], load[is_free] - system @ result, own)
    return result


class _Newton:
    """Steps to the solution that holds if just those limits apply that are broken now."""

    def __init__(self, system: sparse.csr_matrix, limits: Limits) -> None:
        self._system, self._limits = system, limits
        self._was_broken = np.zeros(len(limits.least), bool)
        self._solution: Floats = np.zeros(system.shape[0])

    def step(self, changes: Floats) -> Floats:
        is_broken = self._limits.shortfalls(changes) > 0
        # The step that shows a descent to have ended mostly has the limits of the one before.
        if not np.array_equal(is_broken, self._was_broken):
            rows, least = self._limits.rows[is_broken], self._limits.least[is_broken]
            self._solution = solve_in_order(self._system + rows.T.tocsr() @ rows, rows.T @ least)
            self._was_broken = is_broken
        return self._solution - changes


def _descend(system: sparse.csr_matrix, limits: Limits, changes: Floats, steps: int) -> Floats:
    """Steps are shortened until they help, or the set of broken limits could cycle."""

    def cost(values: Floats) -> float:
        return float(values @ (system @ values) + (limits.shortfalls(values) ** 2).sum())

    newton = _Newton(system, limits)
    for _ in range(steps):
        step = newton.step(changes)
        if np.abs(step).max() < _SETTLED:
            break
        before = cost(changes)
        tries = (changes + step * 0.5**halving for halving in range(20))
        changes = next((values for values in tries if cost(values) < before), changes)
    return changes
