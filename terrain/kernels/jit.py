"""The decorator that compiles kernels."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher, cpu_target

from terrain.caching.cache_warnings import warn_of_cache
from terrain.caching.code import ROOT, code_digest
from terrain.kernels.linking import CalleeCompiler, EntryCompiler, late_call

if sys.platform != "win32":
    import fcntl

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nopython": True, "nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_INLINED: set[Callable[..., Any]] = set()
_CONSTANTS = numba.types.IntegerLiteral, numba.types.BooleanLiteral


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

    @contextmanager
    def turn(self) -> Iterator[None]:
        """While one process compiles a kernel, the others wait and then load it."""
        with ExitStack() as stack:
            # Without a lock, the work is only done twice.
            with suppress(OSError):
                if sys.platform != "win32":
                    lock = Path(self.cache_path, f"{self._impl.filename_base}.lock")
                    fcntl.lockf(stack.enter_context(lock.open("w")), fcntl.LOCK_EX)
            yield


class _Callee(CPUDispatcher):  # type: ignore[misc]
    """A kernel as other kernels call it, with no entry from Python and no machine code of its own."""

    def __init__(self, function: Callable[..., Any]) -> None:
        own = {"no_cpython_wrapper": True, "forceinline": function in _INLINED}
        super().__init__(function, targetoptions=_OPTIONS | own, pipeline_class=CalleeCompiler)

    def add_overload(self, result: Any) -> None:
        self.overloads[result.signature.args] = result

    def get_call_template(self, args: Any, kws: Any) -> Any:
        """numba would compile a kernel once more for each constant that it is called with."""
        plain = [x.literal_type if isinstance(x, _CONSTANTS) else x for x in args]
        return super().get_call_template(plain, kws)


class _Kernel(CPUDispatcher):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function, targetoptions=dict(_OPTIONS), pipeline_class=EntryCompiler)
        try:
            self._cache = _SourceKeyedCache(function)
        except RuntimeError:
            warn_of_cache(ROOT, "compiled solvers cannot be kept: set NUMBA_CACHE_DIR to a writable folder")

    def compile(self, signature: Any) -> Any:
        with global_compiler_lock, getattr(self._cache, "turn", nullcontext)():
            return super().compile(signature)

    @cached_property
    def _numba_type_(self) -> Any:
        # The type holds it only weakly.
        self._callee = _Callee(self.py_func)
        return numba.types.Dispatcher(self._callee)


class _LateKernel(_Kernel):
    def __init__(self, function: Callable[..., None]) -> None:
        super().__init__(function)
        self._call = late_call(function)

    @property
    def _numba_type_(self) -> Any:
        return self.typingctx.resolve_value_type(self._call)


def kernel(function: Function) -> Function:
    """Compile on first call, release the GIL, and cache on disk.

    Kernels allocate nothing, so reference counting is off: it would cost more than a ground lookup.
    """
    return function if numba.config.DISABLE_JIT else cast(Function, _Kernel(function))


def inlined_kernel(function: Function) -> Function:
    """For the few that are called several times a step, and do little more than a call costs."""
    _INLINED.add(function)
    return kernel(function)


def late_kernel(function: Function) -> Function:
    """For a whole solver, which returns nothing. It is compiled when first run, and not with its callers."""
    return function if numba.config.DISABLE_JIT else cast(Function, _LateKernel(function))


def compile_for(function: Callable[..., Any], *arguments: Any) -> None:
    """Get a kernel ready for arguments like these, without running it."""
    if isinstance(function, _Kernel):
        function.compile(tuple(map(numba.typeof, arguments)))


def is_yet_to_keep(function: Callable[..., Any]) -> bool:
    """Whether a kernel has a place on disk, and has not been compiled into that."""
    kept = getattr(function, "_cache", None)
    return isinstance(kept, _SourceKeyedCache) and kept.is_empty()


def load_compiler() -> None:
    """Import what numba would with the first kernel."""
    cpu_target.typing_context.refresh()
    cpu_target.target_context.refresh()
