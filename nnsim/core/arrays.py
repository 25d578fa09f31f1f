"""Array aliases, and the immutable columns that units and links are made of."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float32]
Ints = NDArray[np.int32]
Bools = NDArray[np.bool_]
Texts = NDArray[np.object_]


def freeze(array: Array) -> Array:
    array.flags.writeable = False
    return array


def filled(shape: int | tuple[int, ...], value: Any, dtype: Any) -> Array:
    """A read-only column of one value, which takes no memory."""
    return np.broadcast_to(np.array(value, dtype), shape)


def is_filled(column: Array) -> bool:
    return len(column) > 0 and column.strides[0] == 0


def is_finite(column: Array) -> bool:
    return bool(np.isfinite(column[:1] if is_filled(column) else column).all())


def is_constant(array: Array) -> bool:
    """Whether nothing can change it. pandas hands out read-only views of memory that it goes on writing to."""
    owner: Any = array
    while isinstance(owner, np.ndarray) and not owner.flags.writeable:
        owner = owner.base
    return owner is None


def codes_of(texts: Texts) -> tuple[list[str], Ints]:
    """The distinct texts in order of appearance, and each row's place among them."""
    places: dict[str, int] = {}
    codes = [places.setdefault(text, len(places)) for text in texts.tolist()]
    return list(places), np.array(codes, np.int32)


@dataclass(frozen=True, eq=False)
class ColumnStore:
    """Equally long, read-only columns. Changed copies share the columns that stay the same."""

    def __post_init__(self) -> None:
        for column in self.columns().values():
            freeze(column)

    def columns(self) -> dict[str, Array]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and all(
            column is getattr(other, name) or np.array_equal(column, getattr(other, name))
            for name, column in self.columns().items()
        )

    def take(self, rows: Array) -> Self:
        """The rows picked by an index array or a mask."""
        count = int(rows.sum()) if rows.dtype == bool else len(rows)
        return type(self)(
            **{
                name: np.broadcast_to(column[:1], (count, *column.shape[1:])) if is_filled(column) else column[rows]
                for name, column in self.columns().items()
            }
        )

    @classmethod
    def concatenate(cls, tables: Sequence[Self]) -> Self:
        parts = [table for table in tables if len(table)]
        if len(parts) < 2:
            return (parts or tables)[0]
        return cls(**{name: _joined([getattr(part, name) for part in parts]) for name in parts[0].columns()})

    def join(self, other: Self) -> Self:
        return self.concatenate([self, other])

    def assign(self, rows: Array | slice = slice(None), /, **values: Any) -> Self:
        """A copy with new values in some rows of the named columns."""
        changed = {name: getattr(self, name).copy() for name in values}
        for name, value in values.items():
            changed[name][rows] = value
        return replace(self, **changed)


def _joined(parts: list[Array]) -> Array:
    if parts[0].ndim == 2 and len(widths := {part.shape[1] for part in parts}) > 1:  # of a rule's state
        parts = [np.pad(part, ((0, 0), (0, max(widths) - part.shape[1]))) for part in parts]
    first = parts[0]
    if all(is_filled(part) and np.array_equal(part[0], first[0]) for part in parts):
        return np.broadcast_to(first[:1], (sum(map(len, parts)), *first.shape[1:]))
    return np.concatenate(parts)
