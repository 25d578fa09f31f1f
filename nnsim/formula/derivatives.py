"""Derivatives follow from the chain rule and a table for the primitives."""

from collections.abc import Callable
from typing import Any

import numpy as np

from nnsim.formula.graph import Formula, applied, as_number, logistic, parts_of

_ZERO, _ONE = as_number(0), as_number(1)


def simplified(operation: Any, *operands: Any) -> Any:
    """The formula for an `operation` on its `operands`, without terms of 0 and factors of 1."""
    whole = applied(operation, *operands)
    first, last = whole.operands[0], whole.operands[-1]
    if operation in (np.add, np.subtract, np.multiply, np.negative) and first.is_number() and last.is_number():
        return as_number(operation(*(each.leaf for each in whole.operands)))
    if operation in (np.add, np.subtract) and last.is_number(0):
        return first
    if operation in (np.multiply, np.true_divide, np.power) and last.is_number(1):
        return first
    if (operation is np.add and first.is_number(0)) or (operation is np.multiply and first.is_number(1)):
        return last
    if operation is np.subtract and first.is_number(0):
        return simplified(np.negative, last)
    if operation in (np.multiply, np.true_divide) and first.is_number(0):
        return _ZERO
    if operation is np.multiply and last.is_number(0):
        return _ZERO
    if operation is np.negative and first.operation is np.negative:
        return first.operands[0]
    if operation is np.where and whole.operands[1].key == last.key:
        return last
    return whole


def _times(a: Any, b: Any) -> Any:
    return simplified(np.multiply, a, b)


def _plus(a: Any, b: Any) -> Any:
    return simplified(np.add, a, b)


def _of_power(y: Any, a: Any, b: Any, da: Any, db: Any) -> Any:
    by_base = _times(b, simplified(np.power, a, simplified(np.subtract, b, 1)))
    return _plus(_times(by_base, da), _times(y * np.log(a), db))


# Each gets the result y, the operands a and b, and their derivatives.
_RULES: dict[Any, Callable[..., Any]] = {
    np.add: lambda y, a, b, da, db: _plus(da, db),
    np.subtract: lambda y, a, b, da, db: simplified(np.subtract, da, db),
    np.multiply: lambda y, a, b, da, db: _plus(_times(da, b), _times(a, db)),
    np.true_divide: lambda y, a, b, da, db: simplified(np.subtract, da, _times(y, db)) / b,
    np.power: _of_power,
    np.minimum: lambda y, a, b, da, db: simplified(np.where, a < b, da, db),
    np.maximum: lambda y, a, b, da, db: simplified(np.where, a > b, da, db),
    np.where: lambda y, condition, a, b, _, da, db: simplified(np.where, condition, da, db),
    np.negative: lambda y, a, da: simplified(np.negative, da),
    np.absolute: lambda y, a, da: _times(np.sign(a), da),
    np.floor: lambda y, a, da: _ZERO,
    np.sqrt: lambda y, a, da: _times(0.5 / y, da),
    np.exp: lambda y, a, da: _times(y, da),
    np.log: lambda y, a, da: da / a,
    np.sin: lambda y, a, da: _times(np.cos(a), da),
    np.cos: lambda y, a, da: _times(-np.sin(a), da),
    np.tanh: lambda y, a, da: _times(1 - y * y, da),
    logistic: lambda y, a, da: _times(y * (1 - y), da),
}


def derivative(formula: Formula, name: str) -> Formula:
    """The derivative of a `formula` by the variable with this `name`. A jump counts as flat."""
    found: dict[str, Formula] = {}
    for part in parts_of([formula]):
        inner = [found[each.key] for each in part.operands]
        if part.operation is None:
            found[part.key] = _ONE if part.leaf == name else _ZERO
        elif part.is_truth or all(each.is_number(0) for each in inner):
            found[part.key] = _ZERO
        else:
            found[part.key] = _RULES[part.operation](part, *part.operands, *inner)
    return found[formula.key]


def substituted(formula: Formula, name: str, value: float) -> Formula:
    """The `formula`, simplified, with a `value` for the variable with this `name`."""
    found: dict[str, Formula] = {}
    for part in parts_of([formula]):
        if part.operation is None:
            found[part.key] = as_number(value) if part.leaf == name else part
        else:
            found[part.key] = simplified(part.operation, *(found[each.key] for each in part.operands))
    return found[formula.key]
