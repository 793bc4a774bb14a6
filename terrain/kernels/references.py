"""Named tuples that kernels pass by address.

numba passes a tuple word by word, and a world's arrays come to some 300 words. Copying those into every call
costs more than the physics does.
"""

from typing import Any, TypeVar

import numba
from numba.core import cgutils
from numba.core.imputils import lower_getattr_generic
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    models,
    register_model,
    typeof_impl,
    unbox,
)

Tuple = TypeVar("Tuple", bound=type[tuple[Any, ...]])


class _Reference(numba.types.Type):  # type: ignore[misc]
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


def _type_of(value: tuple[Any, ...], context: Any) -> _Reference:
    return _Reference(numba.types.BaseTuple.from_types([typeof_impl(x, context) for x in value], type(value)))


lower_getattr_generic(_Reference)(_read_field)
unbox(_Reference)(_unbox)


def by_reference(named_tuple: Tuple) -> Tuple:
    """Kernels can read the fields of one that Python has made. They cannot make, unpack or return one."""
    typeof_impl.register(named_tuple)(_type_of)
    return named_tuple
