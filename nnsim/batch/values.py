"""The four types of the batch language, and its operators."""

import math
import operator
import re
from collections.abc import Callable
from typing import Any

from nnsim.errors import NnsimError

Value = bool | int | float | str | None  # None until a variable is assigned
_KINDS = {bool: "a truth value", int: "an integer", float: "a real", str: "a string", type(None): "an unset variable"}
_REAL = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_LARGEST = 2**63

# The pairs of types that an operator takes.
Pairs = set[tuple[type, type]]
_INTEGERS: Pairs = {(int, int)}
_NUMBERS: Pairs = {(left, right) for left in (int, float) for right in (int, float)}
_TRUTHS: Pairs = {(bool, bool)}
_ALIKE: Pairs = {*_INTEGERS, *_TRUTHS, (float, float)}
_JOINED: Pairs = {pair for other in (bool, int, float, str) for pair in ((str, other), (other, str))}


def kind_of(value: Value) -> str:
    return _KINDS[type(value)]


def shown(value: Value, real_format: str = "g") -> str:
    """As `print` shows it."""
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, float):
        return format(value, real_format)
    return "<undef>" if value is None else str(value)


def typed(word: str) -> Value:
    """A number or a truth value, if the `word` spells one."""
    if re.fullmatch(r"[-+]?\d{1,18}", word, re.ASCII):
        return int(word)
    return float(word) if _REAL.fullmatch(word) else {"TRUE": True, "FALSE": False}.get(word, word)


def _add(left: Any, right: Any) -> Any:
    return shown(left, "f") + shown(right, "f") if type(left) is str or type(right) is str else left + right


def _multiply(left: Any, right: Any) -> Any:
    product = left * right
    if type(product) is int and abs(product) > _LARGEST:
        raise OverflowError
    return product


def _div(left: int, right: int) -> int:
    """Towards zero, as in C."""
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


def _mod(left: int, right: int) -> int:
    return left - _div(left, right) * right


BINARY: dict[str, tuple[Callable[[Any, Any], Any], Pairs]] = {
    "+": (_add, _NUMBERS | _JOINED),
    "-": (operator.sub, _NUMBERS),
    "*": (_multiply, _NUMBERS),
    "/": (operator.truediv, _NUMBERS),
    "div": (_div, _INTEGERS),
    **dict.fromkeys(("mod", "%"), (_mod, _INTEGERS)),
    **dict.fromkeys(("**", "^"), (math.pow, _NUMBERS)),
    "<": (operator.lt, _NUMBERS | _TRUTHS),
    ">": (operator.gt, _NUMBERS | _TRUTHS),
    **dict.fromkeys(("<=", "=<"), (operator.le, _NUMBERS | _TRUTHS)),
    **dict.fromkeys((">=", "=>"), (operator.ge, _NUMBERS | _TRUTHS)),
    "==": (operator.eq, _ALIKE | {(str, str)}),
    **dict.fromkeys(("!=", "<>"), (operator.ne, _ALIKE)),
    **dict.fromkeys(("and", "&&"), (operator.and_, _TRUTHS)),
    **dict.fromkeys(("or", "||"), (operator.or_, _TRUTHS)),
}
UNARY: dict[str, tuple[Callable[[Any], Any], tuple[type, ...]]] = {
    "-": (operator.neg, (int, float)),
    "+": (operator.pos, (int, float)),
    **dict.fromkeys(("not", "!"), (operator.not_, (bool,))),
    "sqrt": (math.sqrt, (int, float)),
    "ln": (math.log, (int, float)),
    "log": (math.log10, (int, float)),
}


def misfit(symbol: str, *operands: Value) -> NnsimError:
    """The error for an operator that cannot take these `operands`."""
    kinds = {type(each) for each in operands}
    if None in operands:
        remedy = "Assign it first, and check its spelling: case matters."
    elif symbol in ("==", "!=", "<>") and kinds == {int, float}:
        remedy = "Write both as reals, as in 2.0."
    elif symbol in ("!=", "<>") and kinds == {str}:
        remedy = "Write not (a == b)."
    elif symbol in ("div", "mod", "%"):
        remedy = "It takes integers, and / or a power always gives a real."
    elif symbol in ("and", "&&", "or", "||", "not", "!"):
        remedy = "It takes truth values. Put a comparison in brackets."
    else:
        remedy = "Give it two of a kind." if symbol == "==" else "Give it numbers."
    return NnsimError(f"'{symbol}' cannot take {' and '.join(map(kind_of, operands))}. {remedy}")


def undefined(symbol: str, *operands: Value) -> NnsimError:
    values = " and ".join(map(shown, operands))
    return NnsimError(f"'{symbol}' has no finite result for {values}. Check the value first, with 'if'.")
