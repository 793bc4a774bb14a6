"""A host program's own ground, water, walls and wind, which kernels ask for by address in place of tiles."""

import ctypes
import math
from typing import Any, NamedTuple

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic, overload

from terrain.kernels.jit import kernel
from terrain.kernels.references import by_reference
from terrain.layout import OUTSIDE, TERRAIN, WATER

# A host's function is handed one array: two answers, which start as NaN, and then the arguments.
ANSWERS = 2
CALLBACK = ctypes.CFUNCTYPE(None, ctypes.POINTER(ctypes.c_double))


@by_reference
class Host(NamedTuple):
    """Each address is zero where the host has no such function."""

    is_present: bool = False
    ground_height: int = 0
    water_at: int = 0
    can_occupy: int = 0
    wind: int = 0


NO_HOST = Host()


def ask(address: int, arguments: tuple[float, ...]) -> tuple[float, float]:
    slots = (ctypes.c_double * (ANSWERS + len(arguments)))(math.nan, math.nan, *arguments)
    CALLBACK(address)(slots)
    return slots[0], slots[1]


def _type_call(_: Any, address: Any, arguments: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        double = ir.DoubleType()
        contents = [*[double(math.nan)] * ANSWERS, *cgutils.unpack_tuple(builder, values[1])]
        array = cgutils.alloca_once_value(builder, cgutils.pack_array(builder, contents))
        slots = [cgutils.gep_inbounds(builder, array, 0, i) for i in range(ANSWERS)]
        callback = ir.FunctionType(ir.VoidType(), [double.as_pointer()])
        builder.call(builder.inttoptr(values[0], callback.as_pointer()), slots[:1])
        return context.make_tuple(builder, signature.return_type, [builder.load(slot) for slot in slots])

    float64 = numba.types.float64
    pair, floats = numba.types.UniTuple(float64, ANSWERS), numba.types.UniTuple(float64, len(arguments))
    return pair(numba.types.intp, floats), generate


_call = intrinsic(_type_call)


def _compiled_ask(address: Any, arguments: Any) -> Any:
    return lambda address, arguments: _call(address, arguments)


overload(ask, inline="always", strict=False)(_compiled_ask)


@kernel
def host_bed(host: Host, x: float, z: float) -> float:
    return ask(host.ground_height, (x, z))[0] if host.ground_height else 0.0


@kernel
def host_surface(host: Host, x: float, z: float) -> tuple[int, float]:
    """Water counts where the ground is no higher than it."""
    height = host_bed(host, x, z)
    level = ask(host.water_at, (x, z))[0] if host.water_at else math.nan
    if not (math.isnan(level) or height > level):
        return WATER, level
    return (OUTSIDE if math.isnan(height) else TERRAIN), height
