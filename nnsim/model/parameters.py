"""Parameters are declared once; forms, flags, validation and the reference page derive from that."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cache
from numbers import Integral, Real
from typing import Any, ClassVar, Self, TypeVar, cast

import numpy as np

from nnsim.errors import NnsimError

Value = TypeVar("Value", bool, int, float, str)
_TRUTH = {
    "true": True,
    "yes": True,
    "on": True,
    "1": True,
    "false": False,
    "no": False,
    "off": False,
    "0": False,
}


@dataclass(frozen=True)
class Parameter:
    default: Any
    label: str
    help: str
    low: float = 0
    high: float = 0
    symbol: str = ""
    slot: int | None = None  # among SNNS's positional parameters
    choices: tuple[str, ...] = ()

    @property
    def range(self) -> str:
        if isinstance(self.default, bool):
            return "on or off"
        if self.choices:
            return "one of " + ", ".join(self.choices)
        if isinstance(self.default, str):
            return "any text"
        if isinstance(self.default, float):  # where a typed comma is a decimal comma
            return f"{self.low:g} to {self.high:g}"
        return f"{self.low:,.10g} to {self.high:,.10g}"

    def accepts(self, value: object) -> bool:
        if isinstance(self.default, bool):
            return isinstance(value, bool | np.bool_)
        if isinstance(self.default, str):
            return value in self.choices if self.choices else isinstance(value, str)
        kind = Integral if isinstance(self.default, int) else Real
        return isinstance(value, kind) and self.low <= float(value) <= self.high

    def from_number(self, number: float) -> Any:
        """A choice goes by its place."""
        return dict(enumerate(self.choices)).get(int(number), number) if self.choices else type(self.default)(number)

    def parse(self, text: str) -> Any:
        """The value that `text` spells, or the text itself for validation to refuse."""
        if isinstance(self.default, bool):
            return _TRUTH.get(text.lower(), text)
        try:
            return type(self.default)(text)
        except ValueError:
            return text


def parameter(default: Value, label: str, help: str, low: float = 0, high: float = 0, **more: Any) -> Value:
    """Declare a field of a `Declared` dataclass."""
    declaration = Parameter(default, label, help, low, high, **more)
    return field(default=default, metadata={"parameter": declaration})


@cache
def _declarations(owner: Any) -> dict[str, Parameter]:
    return {each.name: each.metadata["parameter"] for each in fields(owner)}


@dataclass(frozen=True)
class Declared:
    """Base of the frozen dataclasses whose fields are all made by `parameter`."""

    title: ClassVar[str] = ""

    def __post_init__(self) -> None:
        for name, declared in self.parameters().items():
            value = getattr(self, name)
            if not declared.accepts(value):
                whole = "a whole number, " if type(declared.default) is int else ""
                raise NnsimError(f"{name} cannot be {value!r}. It must be {whole}{declared.range}.")
            object.__setattr__(self, name, type(declared.default)(value))

    @classmethod
    def parameters(cls) -> dict[str, Parameter]:
        return _declarations(cast(Any, cls))

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        """Build from values, or their spellings, by name."""
        declared = cls.parameters()
        for name in values.keys() - declared.keys():
            raise NnsimError(f"{cls.__name__} has no parameter '{name}'. It has: {', '.join(declared)}.")
        return cls(**{k: declared[k].parse(v) if isinstance(v, str) else v for k, v in values.items()})

    def values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.parameters()}
