"""A formula is the graph of the operations that a numpy function applies to its arguments.

To trace a function, call it with variables. `evaluate` then replays the graph on anything that numpy functions accept:
arrays, the vector instructions of the kernels, or the tensors of an export.
"""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import reduce
from numbers import Real
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin


class FormulaError(TypeError):
    """The function does something that a formula cannot."""


def logistic(x: Any) -> Any:
    """1 / (1 + e^−x), for a formula or for numbers `x`."""
    if isinstance(x, Formula):
        return applied(logistic, x)
    # In this form float32 reaches exactly 1 where SNNS does. There the slope becomes 0, which Rprop tells from tiny.
    e = np.exp(-np.abs(x))
    q = e / (1 + e)
    return np.where(x > 0, 1 - q, q)


# Every back end has these operations, and every one of them has a derivative.
COMPARISONS = np.less, np.less_equal, np.greater, np.greater_equal, np.equal
LOGIC = np.bitwise_and, np.bitwise_or, np.invert
ARITHMETIC = (
    np.add, np.subtract, np.multiply, np.true_divide, np.negative, np.power, np.absolute, np.minimum, np.maximum,
    np.floor, np.sqrt, np.exp, np.log, np.sin, np.cos, np.tanh, logistic,
)  # fmt: skip
PRIMITIVES = *ARITHMETIC, *COMPARISONS, *LOGIC, np.where


def _clip(a: Any, low: Any = None, high: Any = None) -> Any:
    a = a if low is None else np.maximum(a, low)
    return a if high is None else np.minimum(a, high)


# These are written in terms of the primitives.
_COMPOSED: dict[Any, Callable[..., Any]] = {
    np.positive: lambda a: a,
    np.square: lambda a: a * a,
    np.reciprocal: lambda a: 1 / a,
    np.sign: lambda a: np.where(a > 0, 1, np.where(a < 0, -1, 0)),
    np.clip: _clip,
    np.logaddexp: lambda a, b: a + np.log(1 + np.exp(b - a)),
    np.log1p: lambda a: np.log(1 + a),
    np.expm1: lambda a: np.exp(a) - 1,
    np.sinh: lambda a: (np.exp(a) - np.exp(-a)) / 2,
    np.cosh: lambda a: (np.exp(a) + np.exp(-a)) / 2,
    np.not_equal: lambda a, b: ~np.equal(a, b),
    np.logical_and: lambda a, b: a & b,
    np.logical_or: lambda a, b: a | b,
    np.logical_not: lambda a: ~a,
}
_LINEAR_FROM = 30  # from here on ln(1 + e^x) is x in float32
_MOST_FACTORS = 8  # a higher power is not written as a product


class Formula(NDArrayOperatorsMixin):
    """A variable, a number, or an operation on other formulas. Two with the same `key` compute the same."""

    def __init__(self, operation: Any, operands: tuple[Formula, ...] = (), leaf: Any = None) -> None:
        self.operation, self.operands = operation, operands
        self.leaf = leaf  # a variable's name, or a number's value
        content = getattr(operation, "__name__", None), leaf, [each.key for each in operands]
        self.key: str = hashlib.sha256(repr(content).encode()).hexdigest()[:16]

    @property
    def is_truth(self) -> bool:
        return self.operation in (*COMPARISONS, *LOGIC)

    def is_number(self, value: float | None = None) -> bool:
        """Whether it is a number; if a `value` is given, that one."""
        return isinstance(self.leaf, float) and value in (None, self.leaf)

    def __bool__(self) -> NoReturn:
        raise FormulaError("A formula works on all values at once, so it cannot use if, min or max. Use np.where.")

    def __float__(self) -> NoReturn:
        raise FormulaError("A formula cannot use the module math. Use numpy's function of that name.")

    def __array_ufunc__(self, ufunc: Any, method: str, /, *inputs: Any, **options: Any) -> Any:
        if method != "__call__":
            raise FormulaError("A formula sees one value at a time, so it cannot sum or search over them.")
        if "out" in options:
            raise FormulaError("A formula cannot be changed in place with out=. Assign the result, as in state.m = ….")
        return applied(ufunc, *inputs)

    # `x += 1` gives `x` a new formula, as it gives a number a new value.
    __iadd__, __isub__ = NDArrayOperatorsMixin.__add__, NDArrayOperatorsMixin.__sub__
    __imul__, __itruediv__ = NDArrayOperatorsMixin.__mul__, NDArrayOperatorsMixin.__truediv__
    __ipow__, __iand__, __ior__ = (
        NDArrayOperatorsMixin.__pow__,
        NDArrayOperatorsMixin.__and__,
        NDArrayOperatorsMixin.__or__,
    )

    def __array_function__(self, function: Any, types: Any, inputs: Any, options: Any) -> Any:
        if function is np.clip:
            return _clip(*inputs, **{"low" if "min" in key else "high": value for key, value in options.items()})
        return applied(function, *inputs, *options.values())


def variable(name: str) -> Formula:
    """The formula that stands for the value which `evaluate` gets under this `name`."""
    return Formula(None, leaf=name)


def as_number(value: Any) -> Formula:
    """A formula or a plain number `value`, as a formula. True counts as 1."""
    if isinstance(value, Formula):
        return applied(np.where, value, 1, 0) if value.is_truth else value
    if not isinstance(value, Real | np.bool_):
        raise FormulaError(f"A formula needs a single number here, not {type(value).__name__}. Is a return missing?")
    return Formula(None, leaf=float(value))


def _as_truth(value: Any) -> Formula:
    if isinstance(value, Formula) and value.is_truth:
        return value
    return Formula(np.invert, (Formula(np.equal, (as_number(value), as_number(0))),))


def _softplus_of(total: Any) -> Formula | None:
    """The x of a `total` that is 1 + e^x."""
    if isinstance(total, Formula) and total.operation is np.add:
        for one, power in (total.operands, total.operands[::-1]):
            if one.is_number(1) and power.operation is np.exp:
                return power.operands[0]
    return None


def applied(operation: Any, *operands: Any) -> Formula:
    """The formula for a numpy function of these operands."""
    if operation in _COMPOSED:
        return _COMPOSED[operation](*operands)  # type: ignore[no-any-return]
    if operation is np.bitwise_xor:
        raise FormulaError("In Python ^ is no power. Write x**2.")
    if operation is np.log and (x := _softplus_of(operands[0])) is not None:  # e^x would overflow
        power = applied(np.exp, applied(np.minimum, x, _LINEAR_FROM))
        safe = Formula(np.log, (applied(np.add, 1, power),))
        return applied(np.where, x > _LINEAR_FROM, x, safe)
    if operation not in PRIMITIVES:
        usable: list[Any] = [*ARITHMETIC, *_COMPOSED, np.where]
        known = ", ".join(sorted(each.__name__ for each in usable))
        raise FormulaError(f"A formula cannot use {operation.__name__}. It can use: {known}.")
    if operation in LOGIC:
        return Formula(operation, tuple(map(_as_truth, operands)))
    if operation is np.where:
        condition, chosen, other = operands
        return Formula(operation, (_as_truth(condition), as_number(chosen), as_number(other)))
    return Formula(operation, tuple(map(as_number, operands)))


def parts_of(formulas: Sequence[Formula]) -> Iterator[Formula]:
    """Each distinct part of these formulas once, after its operands."""
    seen, waiting = set[str](), [(each, False) for each in reversed(formulas)]
    while waiting:
        part, are_operands_done = waiting.pop()
        if are_operands_done:
            yield part
        elif part.key not in seen:
            seen.add(part.key)
            waiting += [(part, True), *((each, False) for each in reversed(part.operands))]


def variables_of(formulas: Sequence[Formula]) -> list[str]:
    """The names of the variables in these formulas, in the order of their first use."""
    return [part.leaf for part in parts_of(formulas) if isinstance(part.leaf, str)]


def key_of(formulas: Sequence[Formula]) -> str:
    """A name for what these formulas compute, under which their compiled code is kept."""
    return hashlib.sha256(" ".join(each.key for each in formulas).encode()).hexdigest()[:16]


def check_repeatable(first: Sequence[Formula], second: Sequence[Formula]) -> None:
    """Refuse a function that gave other formulas when it was traced a `second` time than the `first`."""
    if key_of(first) != key_of(second):
        raise FormulaError("A formula is compiled once, so it cannot draw random numbers or count by itself.")


def _power(base: Any, exponent: Any) -> Any:
    """A product is faster than a power, and exact."""
    if isinstance(exponent, float) and exponent.is_integer() and 1 <= exponent <= _MOST_FACTORS:
        return reduce(np.multiply, [base] * int(exponent))
    if isinstance(exponent, float) and exponent == 0.5:
        return np.sqrt(base)
    return np.power(base, exponent)


def values_of(formulas: Sequence[Formula], variables: Mapping[str, Any]) -> dict[str, Any]:
    """The value of every part of these formulas, by its key. `variables` are the values by name."""
    values: dict[str, Any] = {}
    for part in parts_of(formulas):
        operands = [values[each.key] for each in part.operands]
        if part.operation is None:
            value = variables[part.leaf] if isinstance(part.leaf, str) else part.leaf
        else:
            value = _power(*operands) if part.operation is np.power else part.operation(*operands)
        # Numbers alone give a plain number again. A float64 of numpy's would turn float32 arrays into float64.
        is_plain = all(type(each) in (bool, int, float) for each in operands) and isinstance(
            value, np.generic | np.ndarray
        )
        values[part.key] = value.item() if operands and is_plain else value
    return values


def evaluate(formulas: Sequence[Formula], variables: Mapping[str, Any]) -> list[Any]:
    """The values of these formulas. `variables` are the values by name."""
    values = values_of(formulas, variables)
    return [values[each.key] for each in formulas]
