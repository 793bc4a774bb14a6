"""How a kernel is joined to those that it calls: as one unit with most, and late to a few large ones.

numba would optimise each function with everything under it, and emit its machine code, only to do both again
for its caller. That is half the time that a deep call tree takes to compile.
"""

import importlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.extending import intrinsic


class _CalleeLibrary(JITCodeLibrary):  # type: ignore[misc]
    """It stays as intermediate code, with references to its own callees."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        self._finalized = True


class _EntryLibrary(JITCodeLibrary):  # type: ignore[misc]
    _optimize_functions = _CalleeLibrary._optimize_functions

    def finalize(self) -> None:
        # Callers first, since the linker leaves out what nothing has asked for yet.
        self._linking_libraries = list(_callees_first(self, set()))[::-1]
        super().finalize()

    def _optimize_final_module(self) -> None:
        """Without numba's first round, which is there to prune reference counts."""
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


def _callees_first(library: Any, seen: set[Any]) -> Iterator[Any]:
    for callee in library._linking_libraries:
        if callee not in seen:
            seen.add(callee)
            if isinstance(callee, _CalleeLibrary):
                yield from _callees_first(callee, seen)
            yield callee


class EntryCompiler(Compiler):  # type: ignore[misc]
    """For a kernel that Python calls."""

    library: type = _EntryLibrary

    def compile_extra(self, function: Any) -> Any:
        self.state.library = self.library(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class CalleeCompiler(EntryCompiler):
    """For a kernel that only other kernels call."""

    library = _CalleeLibrary

    def compile_extra(self, function: Any) -> Any:
        self.state.flags.no_compile = True
        result = super().compile_extra(function)
        result.library.finalize()
        # Callers find it by its entry point, which need not be callable.
        result.target_context.insert_user_function(result.fndesc, result.fndesc, [result.library])
        return result._replace(entry_point=result.fndesc)


def late_call(function: Callable[..., None]) -> Any:
    """Return an intrinsic that calls a kernel by its address, which it asks Python for the first time."""

    def typer(_: Any, *given: Any) -> Any:
        kinds = tuple(map(types.unliteral, given))

        def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
            find = partial(_address, function.__module__, function.__name__, kinds)
            pointer = context.call_conv.get_function_type(types.none, kinds).as_pointer()
            callee = builder.bitcast(_remembered(context, builder, find), pointer)
            arguments = cgutils.unpack_tuple(builder, values[0])
            status, _ = context.call_conv.call_function(builder, callee, types.none, kinds, arguments)
            with cgutils.if_unlikely(builder, status.is_error):
                context.call_conv.return_status_propagate(builder, status)
            return context.get_dummy_value()

        return types.none(types.StarArgTuple(kinds)), generate

    return intrinsic(typer)


def _remembered(context: Any, builder: Any, find: Callable[[], int]) -> Any:
    slot = cgutils.add_global_variable(
        builder.module, cgutils.voidptr_t, builder.module.get_unique_name("late")
    )
    slot.linkage, slot.initializer = "internal", cgutils.voidptr_t(None)
    with cgutils.if_unlikely(builder, cgutils.is_null(builder, builder.load(slot))):
        python = context.get_python_api(builder)
        lock = python.gil_ensure()
        address = python.call_function_objargs(python.unserialize(python.serialize_object(find)), ())
        with cgutils.if_unlikely(builder, cgutils.is_null(builder, address)):
            python.gil_release(lock)
            context.call_conv.return_exc(builder)
        builder.store(python.long_as_voidptr(address), slot)
        python.decref(address)
        python.gil_release(lock)
    return builder.load(slot)


def _address(module: str, name: str, kinds: tuple[Any, ...]) -> int:
    kernel = getattr(importlib.import_module(module), name)
    kernel.compile(kinds)
    result = kernel.overloads[kinds]
    return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))
