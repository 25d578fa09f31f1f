"""Parameters are declared once; forms, flags, validation and the reference page derive from that."""

import inspect
from collections.abc import Mapping
from copy import copy
from dataclasses import Field, dataclass, field, fields, make_dataclass, replace
from functools import cache
from numbers import Integral, Real
from types import MappingProxyType
from typing import Any, ClassVar, Self, cast, dataclass_transform

import numpy as np

from nnsim.errors import NnsimError

_LARGEST = 10**9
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
    role: str = ""  # what the engine does with it, besides handing it to the rule's step
    zero: str = ""  # the word for 0, such as "off", where that is no quantity
    slider: tuple[float, float] | None = None  # its ends; one that starts above 0 is logarithmic
    is_rare: bool = False  # a form may fold it away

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
        if self.zero and text.lower() == self.zero:
            return 0
        try:
            return type(self.default)(text)
        except ValueError:
            return text


def parameter[Value: (bool, int, float, str)](
    default: Value, label: str, help: str = "", low: float = 0, high: float = 0, *, kw_only: bool = False, **more: Any
) -> Value:
    """Declare a field of a `Declared` class.

    The `default` sets its type. Forms show its `label` and `help`, and a number lies from `low` to `high`. With
    `kw_only` it must be given by name. `more` are further fields of `Parameter`, such as `symbol` and `choices`.
    """
    if low == high and not isinstance(default, bool | str):
        low, high = -_LARGEST, _LARGEST
    declaration = Parameter(default, label, help, low, high, **more)
    return field(default=default, kw_only=kw_only, metadata={"parameter": declaration})


@cache
def _declarations(owner: Any) -> dict[str, Parameter]:
    """In the order in which they became positional, and then those that are given by name."""
    own = {each.name: each for each in fields(owner)}
    positional = (
        name
        for base in reversed(owner.__mro__)
        for name in inspect.get_annotations(base)
        if name in own and not own[name].kw_only and not base.__dataclass_fields__[name].kw_only
    )
    return {name: own[name].metadata["parameter"] for name in (*positional, *own)}


def _declare_plain_defaults(cls: Any) -> None:
    """Make parameters of `beta: float = 0.9` and `beta = 0.9`. One that a base has keeps its label and its range."""
    annotations, inherited = cls.__annotations__, cls.__dataclass_fields__
    for name, value in list(vars(cls).items()):
        if isinstance(value, Field) and annotations.get(name) is float and type(value.default) is int:
            value.default = float(value.default)
            value.metadata = MappingProxyType(
                {"parameter": replace(value.metadata["parameter"], default=value.default)}
            )
        if (
            not isinstance(value, bool | int | float | str)
            or name.startswith("_")
            or "ClassVar" in str(annotations.get(name))
        ):
            continue
        if name in inherited and inherited[name].metadata:
            declared = inherited[name].metadata["parameter"]
            default = float(value) if isinstance(declared.default, float) else value
            changed = {"parameter": replace(declared, default=default)}
            setattr(cls, name, field(default=default, kw_only=inherited[name].kw_only, metadata=changed))
        elif name in annotations or (type(value) in (int, float) and not hasattr(cls.__base__, name)):
            plain: Any = float(value) if annotations.get(name) in (float, "float") else value
            setattr(cls, name, parameter(plain, name))
        else:
            continue
        annotations.setdefault(name, type(value))


@dataclass_transform(frozen_default=True)
@dataclass(frozen=True)
class Declared:
    """A subclass is a frozen dataclass, whose fields are made by `parameter` or have a plain default."""

    title: ClassVar[str] = ""

    def __init_subclass__(cls) -> None:
        if "__init__" in vars(cls):
            raise NnsimError(
                f"{cls.__name__} needs no __init__. Declare each parameter in the class, as in beta = 0.9."
            )
        _declare_plain_defaults(cls)
        dataclass(frozen=True, repr=False)(cls)
        # A field keeps the place that it has in a base, even one that was given by name there.
        own = {each.name: each for each in fields(cls)}
        if [name for name in own if not own[name].kw_only] != [
            name for name in cls.parameters() if not own[name].kw_only
        ]:
            ordered = [(name, own[name].type, copy(own[name])) for name in cls.parameters()]
            model = make_dataclass(cls.__name__, ordered, frozen=True, namespace={"__post_init__": None})
            cls.__init__ = vars(model)["__init__"]  # type: ignore[method-assign]

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{k}={v!r}' for k, v in self.main_values().items())})"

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
        if unknown := sorted(values.keys() - declared.keys()):
            raise NnsimError(f"{cls.__name__} has no parameter '{unknown[0]}'. It has: {', '.join(declared)}.")
        return cls(**{k: declared[k].parse(v) if isinstance(v, str) else v for k, v in values.items()})

    def values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.parameters()}

    def main_values(self) -> dict[str, Any]:
        """Without those that are given by name and still have their default."""
        idle = {each.name for each in fields(self) if each.kw_only and getattr(self, each.name) == each.default}
        return {name: value for name, value in self.values().items() if name not in idle}
