"""A pair of polynomials in two variables. Every ground lookup begins with one, so it is unrolled by hand."""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic, overload

from terrain.arrays import Floats

# It follows pyproj within 0.1 mm over a frame at 85°, where Mercator bends the most.
DEGREE = 6


def evaluate(terms: Floats, x: float, z: float) -> tuple[float, float]:
    """`terms[i, j]` is the pair that goes with xⁱ·zʲ."""
    first, second = np.asarray(np.polynomial.polynomial.polyval2d(x, z, terms)).tolist()
    return first, second


def _type_horner(_: Any, terms: Any, x: Any, z: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pair, lanes = ir.VectorType(ir.DoubleType(), 2), [ir.IntType(32)(i) for i in range(2)]
        # Fused wherever the machine can, so one machine always gives the same bits.
        fused = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(pair, [pair] * 3), "llvm.fmuladd.v2f64"
        )
        data = builder.bitcast(context.make_array(terms)(context, builder, values[0]).data, pair.as_pointer())

        def twice(value: Any) -> Any:
            return builder.insert_element(
                builder.insert_element(pair(None), value, lanes[0]), value, lanes[1]
            )

        def term(i: int, j: int) -> Any:
            return builder.load(cgutils.gep(builder, data, i * (DEGREE + 1) + j), align=8)

        def horner(factors: list[Any], variable: Any) -> Any:
            total = factors[-1]
            for factor in factors[-2::-1]:
                total = builder.call(fused, [total, variable, factor])
            return total

        xs, zs = twice(values[1]), twice(values[2])
        rows = [horner([term(i, j) for j in range(DEGREE + 1 - i)], zs) for i in range(DEGREE + 1)]
        both = horner(rows, xs)
        return context.make_tuple(
            builder, signature.return_type, [builder.extract_element(both, lane) for lane in lanes]
        )

    if terms.layout != "C" or terms.dtype != numba.float64:
        return None
    return numba.types.UniTuple(numba.float64, 2)(terms, numba.float64, numba.float64), generate


_horner = intrinsic(_type_horner)
overload(evaluate, inline="always", strict=False)(
    lambda terms, x, z: lambda terms, x, z: _horner(terms, x, z)
)
