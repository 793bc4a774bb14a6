"""The decorators that compile kernels."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import typeof_impl

from terrain.kernels.internals import INLINED, Kernel, LateKernel, reference_type

Function = TypeVar("Function", bound=Callable[..., Any])
Tuple = TypeVar("Tuple", bound=type[tuple[Any, ...]])


def kernel(function: Function) -> Function:
    """Compile a function with numba on its first call. It releases the GIL, and is cached on disk.

    A kernel cannot allocate arrays, since reference counting would cost more than a ground lookup.
    """
    return cast(Function, Kernel(function))


def inlined_kernel(function: Function) -> Function:
    """For the few that are called several times a step, and do little more than a call costs."""
    INLINED.add(function)
    return kernel(function)


def late_kernel(function: Function) -> Function:
    """For a whole solver, which returns nothing. It is compiled when first run, and not with its callers."""
    return cast(Function, LateKernel(function))


def by_reference(named_tuple: Tuple) -> Tuple:
    """Pass a named tuple to kernels by address. numba would copy a world's 300 words into each call.

    Kernels can read the fields of one that Python has made. They cannot make, unpack or return one.
    """
    typeof_impl.register(named_tuple)(reference_type)
    return named_tuple


def compile_for(function: Callable[..., Any], *arguments: Any) -> int:
    """Get a kernel ready for arguments like these, without running it, and return its address."""
    return cast(Kernel, function).address(tuple(map(numba.typeof, arguments)))


def is_yet_to_keep(function: Callable[..., Any]) -> bool:
    """Whether a kernel has a place on disk, and has not been compiled into that."""
    return isinstance(function, Kernel) and function.is_yet_to_keep()
