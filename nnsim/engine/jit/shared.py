"""An object whose numbers and flat arrays both Python and the kernels can reach.

Kernels pass it as one pointer. A tuple of arrays would be copied, seven words each, at every call.
"""

import typing
from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
)

from nnsim.engine.jit.internals import AttributeTemplate, cgutils, populate_array

_WORD = ir.IntType(64)
_SCALARS = {int: np.dtype(np.int64), float: np.dtype(np.float64)}
_classes: dict[str, type[Shared]] = {}


class Field(typing.NamedTuple):
    word: int  # a number takes one word; an array two, its address and its length
    dtype: np.dtype[Any]
    is_array: bool

    @property
    def numba_type(self) -> Any:
        return types.Array(from_dtype(self.dtype), 1, "C") if self.is_array else from_dtype(self.dtype)


@cache
def _fields(name: str) -> dict[str, Field]:
    fields, word = {}, 0
    for field, hint in typing.get_type_hints(_classes[name], include_extras=True).items():
        fields[field] = Field(word, _SCALARS.get(hint) or np.dtype(hint.__metadata__[0]), hint not in _SCALARS)
        word += 1 + fields[field].is_array
    return fields


class Shared:
    """Subclasses annotate their fields as `int`, `float` or `Annotated[..., dtype]`. All start as 0 or empty."""

    def __init_subclass__(cls) -> None:
        _classes[cls.__name__] = cls

    def __init__(self, **values: Any) -> None:
        fields = _fields(type(self).__name__)
        self.__dict__.update(_fields=fields, _words=np.zeros(2 * len(fields), np.int64), _arrays={})
        for name, value in values.items():
            setattr(self, name, value)

    @property
    def address(self) -> int:
        return int(self.__dict__["_words"].ctypes.data)

    if not typing.TYPE_CHECKING:

        def __getattr__(self, name):
            word, dtype, is_array = self._fields[name]
            if is_array:
                return self._arrays[name] if name in self._arrays else np.empty(0, dtype)
            return self._words.view(dtype)[word].item()

        def __setattr__(self, name, value):
            word, dtype, is_array = self._fields[name]
            if not is_array:
                self._words.view(dtype)[word] = value
            elif value.dtype == dtype and value.ndim == 1 and value.flags.c_contiguous:
                self._arrays[name] = value  # keeps it alive
                self._words[word : word + 2] = value.ctypes.data, len(value)
            else:
                raise TypeError(f"{name} must be a flat, contiguous array of {dtype}")

    def twin(self) -> typing.Self:
        """A copy of the numbers that shares the arrays."""
        return type(self)(**{name: getattr(self, name) for name in _fields(type(self).__name__)})


class _SharedType(types.Type):
    pass


@register_model(_SharedType)
class _SharedModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _WORD.as_pointer())


@infer_getattr
class _SharedAttributes(AttributeTemplate):
    key = _SharedType

    def generic_resolve(self, kind: Any, name: str) -> Any:
        return _fields(kind.name)[name].numba_type


def _place(builder: Any, words: Any, word: int, content: Any) -> Any:
    return builder.bitcast(builder.gep(words, [_WORD(word)]), content.as_pointer())


def field_in(builder: Any, cls: type[Shared], address: Any, name: str) -> Any:
    """For code that is written without Numba: a pointer to a field, or for an array to the address of its data."""
    field = _fields(cls.__name__)[name]
    kind = {"f4": ir.FloatType(), "f8": ir.DoubleType()}.get(field.dtype.str[1:], ir.IntType(8 * field.dtype.itemsize))
    words = builder.inttoptr(address, _WORD.as_pointer())
    return _place(builder, words, field.word, kind.as_pointer() if field.is_array else kind)


@lower_getattr_generic(_SharedType)
def _get(context: Any, builder: Any, kind: Any, words: Any, name: str) -> Any:
    field = _fields(kind.name)[name]
    if not field.is_array:
        return builder.load(_place(builder, words, field.word, context.get_value_type(field.numba_type)))
    array = context.make_array(field.numba_type)(context, builder)
    data = builder.load(_place(builder, words, field.word, array.data.type))
    length, size = builder.load(_place(builder, words, field.word + 1, _WORD)), _WORD(field.dtype.itemsize)
    populate_array(array, data=data, shape=[length], strides=[size], itemsize=size, meminfo=None)
    return array._getvalue()


@lower_setattr_generic(_SharedType)
def _set(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    field = _fields(signature.args[0].name)[name]
    value = context.cast(builder, values[1], signature.args[1], field.numba_type)
    builder.store(value, _place(builder, values[0], field.word, value.type))


def attacher(cls: type[Shared]) -> Any:
    """A kernel function from an instance's `address` to the instance."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], _WORD.as_pointer())

    return intrinsic(lambda _, address: (_SharedType(cls.__name__)(types.int64), emit))


@intrinsic
def call_with(_: Any, function: Any, *arguments: Any) -> Any:
    """Call the entry point at the address `function` with whole numbers; a shared object goes as its address."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        words = [
            builder.ptrtoint(value, _WORD)
            if isinstance(kind, _SharedType)
            else context.cast(builder, value, kind, types.int64)
            for kind, value in zip(signature.args[1], cgutils.unpack_tuple(builder, values[1]), strict=True)
        ]
        builder.call(
            builder.inttoptr(values[0], ir.FunctionType(ir.VoidType(), [_WORD] * len(words)).as_pointer()), words
        )

    return types.void(types.int64, types.StarArgTuple.from_types(arguments)), emit
