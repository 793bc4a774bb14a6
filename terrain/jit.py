"""The decorator that compiles kernels."""

import hashlib
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])

_ROOT = Path(__file__).parent.parent
_PACKAGES = ("terrain", "water", "sim")
_OWN_IMPORT = re.compile(rb"^from ((?:terrain|water|sim)[\w.]*) import", re.MULTILINE)


@cache
def _kernel_sources_digest() -> str:
    """A hash of every module with kernels, and of the modules that they take constants from."""
    sources = {path: path.read_bytes() for name in _PACKAGES for path in (_ROOT / name).rglob("*.py")}
    with_kernels = {path for path, text in sources.items() if b"@kernel" in text}
    imported = {
        _ROOT / (module.decode().replace(".", "/") + ".py")
        for path in with_kernels
        for module in _OWN_IMPORT.findall(sources[path])
    }
    texts = (sources.get(path, b"") for path in sorted(with_kernels | imported))
    return hashlib.sha256(b"".join(texts)).hexdigest()


class _SourceKeyedCache(FunctionCache):  # type: ignore[misc]
    """numba's own cache keeps stale code when a callee in another file changes."""

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        return super()._index_key(signature, codegen), _kernel_sources_digest(), numba.config.BOUNDSCHECK


def kernel(function: Function) -> Function:
    """Compile on first call, release the GIL, and cache on disk.

    Kernels allocate nothing, so reference counting is off: it would cost more than a ground lookup.
    """
    dispatcher = numba.njit(nogil=True, error_model="numpy", _nrt=False)(function)
    if not numba.config.DISABLE_JIT:
        dispatcher._cache = _SourceKeyedCache(function)
    return cast(Function, dispatcher)
