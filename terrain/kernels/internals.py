"""All that relies on the private interfaces of numba and llvmlite.

pyproject.toml holds numba to the releases that this was tested with. Run the tests under a new release
before you widen the range. The linter refuses such imports in any other module.
"""

import importlib
import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.compiler_lock import global_compiler_lock
from numba.core.imputils import lower_getattr_generic
from numba.core.registry import CPUDispatcher, cpu_target
from numba.core.typing.templates import AttributeTemplate
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import NativeValue, infer_getattr, intrinsic, models, register_model, typeof_impl, unbox

from terrain.caching.cache_warnings import warn_of_cache
from terrain.caching.code import ROOT, code_digest
from terrain.caching.locks import build_lock

_OPTIONS = {"nopython": True, "nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
INLINED: set[Callable[..., Any]] = set()
_CONSTANTS = types.IntegerLiteral, types.BooleanLiteral

# Compiling and caching


class _SourceKeyedCache(FunctionCache):  # type: ignore[misc]
    """numba's own cache keeps stale code when a callee in another file changes."""

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        return super()._index_key(signature, codegen), *self._version

    @property
    def _version(self) -> tuple[str, object]:
        return code_digest(self._py_func.__module__), numba.config.BOUNDSCHECK

    def is_empty(self) -> bool:
        # A damaged index is reported when it is loaded from.
        with suppress(Exception):
            return not any(key[1:] == self._version for key in self._cache_file._load_index())
        return False

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        # Unpickling damaged bytes can raise anything.
        except Exception:
            warn_of_cache(ROOT, "a compiled solver is damaged, and is made again")
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            super().save_overload(signature, compiled)
        except OSError as error:
            warn_of_cache(ROOT, f"compiled solvers cannot be kept: {error.strerror}")

    def turn(self) -> AbstractContextManager[bool]:
        """While one process compiles a kernel, the others wait and then load it."""
        return build_lock(Path(self.cache_path), self._impl.filename_base)


class _Callee(CPUDispatcher):  # type: ignore[misc]
    """A kernel as other kernels call it, with no entry from Python and no machine code of its own."""

    def __init__(self, function: Callable[..., Any]) -> None:
        own = {"no_cpython_wrapper": True, "forceinline": function in INLINED}
        super().__init__(function, targetoptions=_OPTIONS | own, pipeline_class=_CalleeCompiler)

    def add_overload(self, result: Any) -> None:
        self.overloads[result.signature.args] = result

    def get_call_template(self, args: Any, kws: Any) -> Any:
        """numba would compile a kernel once more for each constant that it is called with."""
        plain = [x.literal_type if isinstance(x, _CONSTANTS) else x for x in args]
        return super().get_call_template(plain, kws)


class Kernel(CPUDispatcher):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function, targetoptions=dict(_OPTIONS), pipeline_class=_EntryCompiler)
        try:
            self._cache = _SourceKeyedCache(function)
        except RuntimeError:
            # One that was typed at a prompt has no file to be kept beside.
            if Path(function.__code__.co_filename).is_file():
                warn_of_cache(
                    ROOT, "compiled solvers cannot be kept: set NUMBA_CACHE_DIR to a writable folder"
                )

    def address(self, signature: tuple[Any, ...]) -> int:
        self.compile(signature)
        result = self.overloads[signature]
        return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))

    def is_yet_to_keep(self) -> bool:
        return isinstance(self._cache, _SourceKeyedCache) and self._cache.is_empty()

    def compile(self, signature: Any) -> Any:
        with global_compiler_lock, getattr(self._cache, "turn", nullcontext)():
            return super().compile(signature)

    @cached_property
    def _numba_type_(self) -> Any:
        # The type holds it only weakly.
        self._callee = _Callee(self.py_func)
        return types.Dispatcher(self._callee)


class LateKernel(Kernel):
    def __init__(self, function: Callable[..., None]) -> None:
        super().__init__(function)
        self._call = _late_call(function)

    @property
    def _numba_type_(self) -> Any:
        return self.typingctx.resolve_value_type(self._call)


def load_compiler() -> None:
    """Import what numba would with the first kernel."""
    cpu_target.typing_context.refresh()
    cpu_target.target_context.refresh()


# Linking. numba would optimise each function with everything under it, and emit its machine code, only to do
# both again for its caller. That is half the time that a deep call tree takes to compile.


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


class _EntryCompiler(Compiler):  # type: ignore[misc]
    """For a kernel that Python calls."""

    library: type = _EntryLibrary

    def compile_extra(self, function: Any) -> Any:
        self.state.library = self.library(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class _CalleeCompiler(_EntryCompiler):
    """For a kernel that only other kernels call."""

    library = _CalleeLibrary

    def compile_extra(self, function: Any) -> Any:
        self.state.flags.no_compile = True
        result = super().compile_extra(function)
        result.library.finalize()
        # Callers find it by its entry point, which need not be callable.
        result.target_context.insert_user_function(result.fndesc, result.fndesc, [result.library])
        return result._replace(entry_point=result.fndesc)


# Calls by address


def _call(context: Any, builder: Any, address: Any, result: Any, kinds: Any, values: Any) -> Any:
    callee = builder.bitcast(address, context.call_conv.get_function_type(result, kinds).as_pointer())
    arguments = cgutils.unpack_tuple(builder, values)
    status, value = context.call_conv.call_function(builder, callee, result, kinds, arguments)
    with cgutils.if_unlikely(builder, status.is_error):
        context.call_conv.return_status_propagate(builder, status)
    return context.get_dummy_value() if result == types.none else value


def _caller(result: Any) -> Any:
    def typer(_: Any, address: Any, *given: Any) -> Any:
        kinds = tuple(map(types.unliteral, given))

        def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
            pointer = builder.inttoptr(values[0], cgutils.voidptr_t)
            return _call(context, builder, pointer, result, kinds, values[1])

        return result(types.intp, types.StarArgTuple(kinds)), generate

    return intrinsic(typer)


call_at, test_at = _caller(types.none), _caller(types.boolean)
"""In a kernel, `call_at(address, *arguments)` calls one that returns nothing, and `test_at` a predicate."""


def record_reader(dtype: np.dtype[Any]) -> Any:
    """Return a function with which a kernel takes an address as a record of this type."""
    record = numba.from_dtype(dtype)

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], context.get_value_type(record))

    return intrinsic(lambda _, address: (record(types.intp), generate))


def _late_call(function: Callable[..., None]) -> Any:
    """Return an intrinsic that calls a kernel by its address, which it asks Python for the first time."""

    def typer(_: Any, *given: Any) -> Any:
        kinds = tuple(map(types.unliteral, given))

        def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
            find = partial(_address, function.__module__, function.__name__, kinds)
            return _call(context, builder, _remembered(context, builder, find), types.none, kinds, values[0])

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
    kernel: Kernel = getattr(importlib.import_module(module), name)
    return kernel.address(kinds)


def _type_callback(_: Any, address: Any, arguments: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        double = ir.DoubleType()
        contents = [*[double(math.nan)] * 2, *cgutils.unpack_tuple(builder, values[1])]
        array = cgutils.alloca_once_value(builder, cgutils.pack_array(builder, contents))
        slots = [cgutils.gep_inbounds(builder, array, 0, i) for i in range(2)]
        callback = ir.FunctionType(ir.VoidType(), [double.as_pointer()])
        builder.call(builder.inttoptr(values[0], callback.as_pointer()), slots[:1])
        return context.make_tuple(builder, signature.return_type, [builder.load(slot) for slot in slots])

    float64 = types.float64
    pair, floats = types.UniTuple(float64, 2), types.UniTuple(float64, len(arguments))
    return pair(types.intp, floats), generate


call_back = intrinsic(_type_callback)
"""`call_back(address, numbers)` hands a C function two NaNs and the numbers, and returns the first two."""

# Tuples by address


class _Reference(types.Type):  # type: ignore[misc]
    def __init__(self, target: Any) -> None:
        self.target = target
        super().__init__(f"&{target}")


@register_model(_Reference)
class _Address(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, reference: _Reference) -> None:
        super().__init__(manager, reference, manager.lookup(reference.target).get_value_type().as_pointer())


@infer_getattr
class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = _Reference

    def generic_resolve(self, reference: _Reference, name: str) -> Any:
        return dict(zip(reference.target.fields, reference.target, strict=True)).get(name)


def _read_field(context: Any, builder: Any, reference: _Reference, address: Any, name: str) -> Any:
    return builder.load(cgutils.gep_inbounds(builder, address, 0, reference.target.fields.index(name)))


def _unbox(reference: _Reference, value: Any, boxing: Any) -> Any:
    """Onto the stack of the entry from Python, which outlives the kernel."""
    native = boxing.unbox(reference.target, value)
    address = cgutils.alloca_once_value(boxing.builder, native.value)
    return NativeValue(address, native.is_error, native.cleanup)


def reference_type(value: tuple[Any, ...], context: Any) -> _Reference:
    return _Reference(types.BaseTuple.from_types([typeof_impl(x, context) for x in value], type(value)))


lower_getattr_generic(_Reference)(_read_field)
unbox(_Reference)(_unbox)

# Arithmetic

lowest_bit = trailing_zeros


def polynomial_pair(degree: int) -> Any:
    """Return an unrolled `evaluate(terms, x, z)`, where `terms[i, j]` is the pair that goes with xⁱ·zʲ."""

    def typer(_: Any, terms: Any, x: Any, z: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            pair, lanes = ir.VectorType(ir.DoubleType(), 2), [ir.IntType(32)(i) for i in range(2)]
            # Fused wherever the machine can, so one machine always gives the same bits.
            fused = cgutils.get_or_insert_function(
                builder.module, ir.FunctionType(pair, [pair] * 3), "llvm.fmuladd.v2f64"
            )
            data = builder.bitcast(
                context.make_array(terms)(context, builder, values[0]).data, pair.as_pointer()
            )

            def twice(value: Any) -> Any:
                return builder.insert_element(
                    builder.insert_element(pair(None), value, lanes[0]), value, lanes[1]
                )

            def term(i: int, j: int) -> Any:
                return builder.load(cgutils.gep(builder, data, i * (degree + 1) + j), align=8)

            def horner(factors: list[Any], variable: Any) -> Any:
                total = factors[-1]
                for factor in factors[-2::-1]:
                    total = builder.call(fused, [total, variable, factor])
                return total

            xs, zs = twice(values[1]), twice(values[2])
            rows = [horner([term(i, j) for j in range(degree + 1 - i)], zs) for i in range(degree + 1)]
            both = horner(rows, xs)
            return context.make_tuple(
                builder, signature.return_type, [builder.extract_element(both, lane) for lane in lanes]
            )

        if terms.layout != "C" or terms.dtype != numba.float64:
            return None
        return types.UniTuple(numba.float64, 2)(terms, numba.float64, numba.float64), generate

    return intrinsic(typer)
