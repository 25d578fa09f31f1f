"""Writes a formula in LaTeX."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from nnsim.formula.graph import Formula, applied, logistic

# How tightly each kind of expression binds. A looser one needs brackets inside a tighter one.
_LOGIC, _COMPARISON, _SUM, _PRODUCT, _POWER, _ATOM = range(6)

# For each primitive: its spelling, how tightly it binds, and how tightly each operand must.
_SPELLINGS: dict[Any, tuple[str, int, tuple[int, ...]]] = {
    np.add: ("{} + {}", _SUM, (_SUM, _SUM)),
    np.subtract: ("{} - {}", _SUM, (_SUM, _PRODUCT)),
    np.negative: ("-{}", _SUM, (_PRODUCT,)),
    np.multiply: (r"{}\cdot {}", _PRODUCT, (_PRODUCT, _PRODUCT)),
    np.true_divide: (r"\frac{{{}}}{{{}}}", _POWER, (_LOGIC, _LOGIC)),
    np.power: ("{{{}}}^{{{}}}", _POWER, (_ATOM, _LOGIC)),
    np.exp: ("e^{{{}}}", _POWER, (_LOGIC,)),
    np.sqrt: (r"\sqrt{{{}}}", _POWER, (_LOGIC,)),
    np.absolute: (r"\left|{}\right|", _ATOM, (_LOGIC,)),
    np.floor: (r"\lfloor {}\rfloor ", _ATOM, (_LOGIC,)),
    np.minimum: (r"\min({}, {})", _ATOM, (_LOGIC, _LOGIC)),
    np.maximum: (r"\max({}, {})", _ATOM, (_LOGIC, _LOGIC)),
    np.log: (r"\ln({})", _ATOM, (_LOGIC,)),
    np.sin: (r"\sin({})", _ATOM, (_LOGIC,)),
    np.cos: (r"\cos({})", _ATOM, (_LOGIC,)),
    np.tanh: (r"\tanh({})", _ATOM, (_LOGIC,)),
    logistic: (r"\sigma({})", _ATOM, (_LOGIC,)),
    np.less: ("{} < {}", _COMPARISON, (_SUM, _SUM)),
    np.less_equal: (r"{} \leq {}", _COMPARISON, (_SUM, _SUM)),
    np.greater: ("{} > {}", _COMPARISON, (_SUM, _SUM)),
    np.greater_equal: (r"{} \geq {}", _COMPARISON, (_SUM, _SUM)),
    np.equal: ("{} = {}", _COMPARISON, (_SUM, _SUM)),
    np.bitwise_and: (r"{} \wedge {}", _LOGIC, (_COMPARISON, _COMPARISON)),
    np.bitwise_or: (r"{} \vee {}", _LOGIC, (_COMPARISON, _COMPARISON)),
    np.invert: (r"\neg {}", _COMPARISON, (_ATOM,)),
    np.where: (
        r"\begin{{cases}} {1} & \;\text{{if}}\;\; {0} \\ {2} & \;\text{{else}} \end{{cases}}",
        _SUM,
        (_LOGIC, _LOGIC, _LOGIC),
    ),
}


def tex(value: float, bracket: bool = True) -> str:
    """A `value` to four significant digits. With `bracket`, a negative one is bracketed, as for a product."""
    digits, _, power = f"{value + 0.0:.4g}".partition("e")
    text = rf"{digits}\cdot 10^{{{int(power)}}}" if power else digits
    text = text.replace("-", r"\text{−}", int(value < 0))  # or it would be spaced like a subtraction
    return f"({text})" if bracket and value < 0 else text


def _signed(formula: Formula) -> Formula | None:
    """What `formula` is the sign of, if that is how it was made."""
    if formula.operation is not np.where or formula.operands[0].operation is not np.greater:
        return None
    inner = formula.operands[0].operands[0]
    return inner if applied(np.sign, inner).key == formula.key else None


def _spelled(formula: Formula, names: Mapping[str, str]) -> tuple[str, int]:
    if formula.key in names or formula.operation is None:
        text = names.get(formula.key) or (tex(formula.leaf) if formula.is_number() else formula.leaf)
        return text, _PRODUCT if r"\cdot" in text and not text.startswith("(") else _ATOM
    if (inner := _signed(formula)) is not None:
        return rf"\mathrm{{sign}}({latex(inner, names)})", _ATOM
    operation, operands = formula.operation, formula.operands
    if operation is np.multiply and operands[0].key == operands[1].key:
        operation, operands = np.power, (operands[0], Formula(None, leaf=2.0))
    spelling, binding, needed = _SPELLINGS[operation]
    texts = []
    for operand, least in zip(operands, needed, strict=True):
        text, own = _spelled(operand, names)
        texts.append(text if own >= least else rf"\left({text}\right)")
    return spelling.format(*texts), binding


def latex(formula: Formula, names: Mapping[str, str]) -> str:
    """The `formula` in LaTeX. `names` has, by key, what to write for its variables and for any other part."""
    return _spelled(formula, names)[0]
