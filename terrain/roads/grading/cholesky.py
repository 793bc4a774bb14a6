"""Solving a sparse symmetric positive definite system whose unknowns are in a good order already.

It is the row-by-row LDLᵀ factorisation of Davis, "Direct Methods for Sparse Linear Systems", chapter 4. On a
road network that is two to five times as fast as SuperLU, and qdldl has no wheels for the newest Python.
"""

import numpy as np
from scipy import sparse

from terrain.arrays import Floats, Ints
from terrain.kernels.jit import kernel


def solve_in_order(system: sparse.csr_matrix, load: Floats) -> Floats:
    size = len(load)
    matrix = system.indptr.astype(np.int64), system.indices.astype(np.int64), system.data
    parents, counts, marks, stack = np.zeros((4, size), np.int64)
    _count_columns(matrix, parents, counts, marks)
    starts, total = np.cumsum(counts) - counts, counts.sum()
    # Unsigned indices spare the innermost loop the tests for negative ones.
    factor = starts, starts.copy(), np.empty(total, np.uint32), np.empty(total)
    result = load.copy()
    _solve(matrix, parents, factor, (marks, stack, np.zeros(size), np.empty(size)), result)
    return result


@kernel
def _count_columns(matrix: tuple[Ints, Ints, Floats], parents: Ints, counts: Ints, marks: Ints) -> None:
    """Find the elimination tree, in which a root is its own parent, and each column's entries in L."""
    firsts, columns, _ = matrix
    for row in range(len(parents)):
        parents[row] = marks[row] = row
        for entry in range(firsts[row], firsts[row + 1]):
            column = columns[entry]
            while column < row and marks[column] != row:
                if parents[column] == column:
                    parents[column] = row
                counts[column] += 1
                marks[column], column = row, parents[column]


@kernel
def _solve(
    matrix: tuple[Ints, Ints, Floats],
    parents: Ints,
    factor: tuple[Ints, Ints, Ints, Floats],
    scratch: tuple[Ints, Ints, Floats, Floats],
    result: Floats,
) -> None:
    """`result` starts as the load, and is substituted forward as each row of L is found."""
    firsts, columns, values = matrix
    starts, ends, rows, lower = factor
    marks, stack, dense, diagonal = scratch
    size = len(result)
    for row in range(size):
        marks[row], top = row, size
        for entry in range(firsts[row], firsts[row + 1]):
            column, length = columns[entry], 0
            if column <= row:
                dense[column] += values[entry]
            # The row's columns lie on paths up the tree, which are stacked so that children come first.
            while column < row and marks[column] != row:
                stack[length], length = column, length + 1
                marks[column], column = row, parents[column]
            for step in range(length):
                top -= 1
                stack[top] = stack[length - 1 - step]
        diagonal[row], dense[row] = dense[row], 0.0
        for place in range(top, size):
            column = stack[place]
            value, dense[column] = dense[column], 0.0
            for entry in range(np.uint64(starts[column]), np.uint64(ends[column])):
                dense[rows[entry]] -= lower[entry] * value
            share = value / diagonal[column]
            diagonal[row] -= share * value
            result[row] -= share * result[column]
            rows[ends[column]], lower[ends[column]] = row, share
            ends[column] += 1
    for column in range(size - 1, -1, -1):
        result[column] /= diagonal[column]
        for entry in range(starts[column], ends[column]):
            result[column] -= lower[entry] * result[rows[entry]]
