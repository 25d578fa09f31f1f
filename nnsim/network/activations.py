"""Activation and output functions. Each is written once in numpy, and its derivative follows from that."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from nnsim.errors import NnsimError
from nnsim.formula.derivatives import derivative, substituted
from nnsim.formula.graph import Formula, as_number, check_repeatable, evaluate, logistic, variable
from nnsim.formula.typesetting import latex
from nnsim.network import combiners
from nnsim.network.combiners import Combiner


class Unit(NamedTuple):
    """What a formula may use."""

    s: Any  # the net input
    b: Any  # the bias
    old: Any = 0  # the activation for the pattern before
    k: Any = 1  # the function's own parameter

    @property
    def x(self) -> Any:
        return self.s + self.b


_UNIT = Unit(*map(variable, Unit._fields))
_LONGEST_TYPESET = 80  # characters of LaTeX


def passes_error(unit: Unit, a: Any) -> Any:
    """SNNS lets the error pass unchanged through a function for which it has no derivative."""
    return 1


@dataclass(frozen=True)
class Activation:
    name: str  # its id, in code and in files
    title: str
    description: str  # the formula in plain text
    function: Callable[[Unit], Any]
    range: tuple[float, float] | None = (0, 1)
    # For the few where learning does not use the true derivative. It gets the unit and its activation.
    special_slope: Callable[[Unit, Any], Any] | None = None
    bias_sign: float = 1  # -1 for a threshold, 0 where the bias is not added
    combiner: Combiner = combiners.SUM
    parameter: tuple[str, float] | None = None  # its name and default
    remembers: bool = False  # uses `old`
    in_snns: bool = True
    line: int | None = None  # where an extension defines it

    @cached_property
    def formulas(self) -> tuple[Formula, Formula]:
        """The value, and the slope by the net input that learning uses. Their variables are the fields of `Unit`."""
        value = as_number(self.function(_UNIT))
        check_repeatable([value], [as_number(self.function(_UNIT))])
        return value, as_number(self.special_slope(_UNIT, value)) if self.special_slope else derivative(value, "s")

    def __call__(self, x: Any, parameter: float | None = None) -> Any:
        """The activation for a net input `x`, so that a user's own can be tried, or used in another."""
        own = self.parameter[1] if self.parameter else 1
        return self.function(Unit(x, 0, k=own if parameter is None else parameter))

    def value(self, unit: Unit) -> Any:
        """The activation of a `unit`, whose fields may be numbers or arrays."""
        return evaluate(self.formulas[:1], unit._asdict())[0]

    def value_and_slope(self, unit: Unit) -> list[Any]:
        """Likewise, with the slope."""
        return evaluate(self.formulas, unit._asdict())

    @property
    def typeset(self) -> tuple[str, str]:
        """Value and slope in LaTeX, with NET, OUT, BIAS and PARAMETER to be filled in."""
        unnamed = "f(NET)", "f'(NET)"
        if self.name in _TYPESET or self.in_snns:
            return _TYPESET.get(self.name.removesuffix("Tbl").replace("_TD_", "_"), unnamed)
        names = {_UNIT.s.key: "NET", _UNIT.k.key: "PARAMETER"}
        value, slope = (substituted(each, "b", 0) for each in self.formulas)
        texts = latex(value, names), latex(slope, {value.key: "OUT", **names})
        first, second = (
            text if len(text) < _LONGEST_TYPESET else name for text, name in zip(texts, unnamed, strict=True)
        )
        return first, second if second == unnamed[1] else rf"\left({second}\right)"

    @cached_property
    def is_often_zero(self) -> bool:
        with np.errstate(all="ignore"):
            return not np.any(self.value(Unit(np.array([-1.0, -2.0]), 0)))


def activation(function: Callable[..., Any]) -> Activation:
    """Make an activation of a numpy `function` of the net input x. `def hard_tanh(x)` gives `Act_HardTanh`.

    A second argument with a default becomes its parameter, as in `Act_HardTanh(2)`. The docstring describes it.
    """
    _, *others = inspect.signature(function).parameters.values()
    if len(others) > 1 or any(not isinstance(each.default, int | float) for each in others):
        raise NnsimError("An activation takes x, and at most one parameter. Give that a default, as in f(x, k=1.0).")
    words = [word[0].upper() + word[1:] for word in function.__name__.split("_") if word]
    return Activation(
        f"Act_{''.join(words)}",
        " ".join(words),
        inspect.getdoc(function) or f"{function.__name__}(x)",
        lambda unit: function(unit.x, unit.k) if others else function(unit.x),
        range=None,
        parameter=(others[0].name, float(others[0].default)) if others else None,
        in_snns=False,
        line=function.__code__.co_firstlineno,
    )


_TYPESET = {
    "Act_Logistic": (r"\frac{1}{1 + e^{-NET}}", r"OUT\,(1 - OUT)"),
    "Act_SteepLogistic": (r"\frac{1}{1 + e^{-PARAMETER \cdot NET}}", r"PARAMETER \cdot OUT\,(1 - OUT)"),
    "Act_LogSym": (r"\frac{1}{1 + e^{-NET}} - \frac{1}{2}", r"(0.25 - {OUT}^2)"),
    "Act_TanH": (r"\tanh NET", "(1 - {OUT}^2)"),
    "Act_Perceptron": (r"\begin{cases} 1 & NET \geq BIAS \\ 0 & \text{else} \end{cases}", "1"),
    "Act_IdentityPlusBias": ("NET", "1"),
    "Act_Identity": ("NET", "1"),
    "Act_ReLU": (r"\max(0, NET)", "[NET > 0]"),
    "Act_TrueSoftmax": (r"\frac{e^{NET}}{\sum_k e^{\mathit{net}_k}}", "1"),
}


def _step(condition: Any, off: Any = 0) -> Any:
    return np.where(condition, 1, off)


def _sign(s: Any, at_zero: Any) -> Any:
    return _step(s > 0, np.where(s < 0, -1, at_zero))


def _rumelhart_mcclelland(u: Unit) -> Any:
    return u.old + 0.15 * u.s * np.where(u.s > 0, 1 - u.old, 1 + u.old) - 0.15 * u.old


def _snns_softmax(u: Unit) -> Any:
    return np.minimum(np.square(np.exp(-0.5 * u.x)), np.finfo(np.float32).max)


def _thin_plate(u: Unit) -> Any:
    return np.where(u.s > 0, u.b * u.b * u.s * np.log(u.b * np.sqrt(np.maximum(u.s, 1e-30))), 0)


def _gelu(u: Unit) -> Any:
    """Hendrycks and Gimpel (2016), in their form with tanh."""
    return 0.5 * u.x * (1 + np.tanh(np.sqrt(2 / np.pi) * (u.x + 0.044715 * u.x**3)))


def _softplus(u: Unit) -> Any:
    """The formula language keeps this from overflowing."""
    return np.log(1 + np.exp(u.x))


def _logic(name: str, description: str, test: Callable[[Any], Any]) -> Activation:
    title = name.replace("_", " ").capitalize()
    return Activation(f"Act_{name}", title, f"1 if {description}", lambda u: _step(test(u.s)), (0, 1), passes_error, 0)


def _radial(name: str, title: str, description: str, function: Callable[[Unit], Any]) -> Activation:
    return Activation(name, title, description, function, None, passes_error, 0, combiners.SQUARED_DISTANCE)


# The kernels normalise this one over the softmax units of a stage.
SOFTMAX = Activation("Act_TrueSoftmax", "Softmax", "e^x / Σ e^x", lambda u: u.x, in_snns=False)
SKIPS_INHIBIT = Activation(
    "Logistic_notInhibit", "Logistic without Inhibit", "logistic, skipping the site Inhibit", lambda u: logistic(u.x)
)
CONSTANT = Activation(
    "constant", "Constant", "the initial activation", lambda u: u.old, (0, 1), passes_error, remembers=True
)

# fmt: off
BUILT_IN = (
    Activation("Act_Logistic", "Logistic", "1 / (1 + e^−x)", lambda u: logistic(u.x)),
    Activation("Act_SteepLogistic", "Logistic with steepness", "1 / (1 + e^−kx)", lambda u: logistic(u.k * u.x),
               parameter=("steepness", 2.0), in_snns=False),
    Activation("Act_TanH", "Tanh", "tanh x", lambda u: np.tanh(u.x), (-1, 1)),
    Activation("Act_Perceptron", "Threshold", "1 if s ≥ θ", lambda u: _step(u.s >= u.b), (0, 1), passes_error, -1),
    Activation("Act_IdentityPlusBias", "Linear", "x", lambda u: u.x, None),
    Activation("Act_ReLU", "ReLU", "max(0, x)", lambda u: np.maximum(u.x, 0), None, in_snns=False),
    Activation("Act_LeakyReLU", "Leaky ReLU", "x if x > 0, else kx", lambda u: np.where(u.x > 0, u.x, u.k * u.x), None,
               parameter=("leak", 0.01), in_snns=False),
    Activation("Act_GELU", "GELU", "½x(1 + tanh(√(2/π)(x + 0.044715x³)))", _gelu, None, in_snns=False),
    Activation("Act_Softplus", "Softplus", "ln(1 + e^x)", _softplus, None, in_snns=False),
    Activation("Act_Square", "Square", "x²", lambda u: u.x * u.x, None, in_snns=False),
    SOFTMAX,
    Activation("Act_LogSym", "Logistic − ½", "1 / (1 + e^−x) − ½", lambda u: logistic(u.x) - 0.5, (-0.5, 0.5)),
    Activation("Act_TanH_Xdiv2", "Tanh of x/2", "tanh(x/2), x within ±9",
               lambda u: np.tanh(np.clip(u.x, -9, 9) * 0.5), (-1, 1), lambda u, a: (1 - a * a) * 0.5),
    Activation("Act_Elliott", "Elliott", "x / (1 + abs x)", lambda u: u.x / (1 + np.abs(u.x)), (-1, 1)),
    Activation("Act_LogisticTbl", "Logistic (table)", "1 / (1 + e^−x)", lambda u: logistic(u.x)),
    Activation("Act_Identity", "Linear without bias", "s", lambda u: u.s, None, bias_sign=0),
    Activation("Act_BSB", "Brain state in a box", "s·b", lambda u: u.s * u.b, None, bias_sign=0),
    Activation("Act_Sinus", "Sine", "sin(0.1x)", lambda u: np.sin(0.1 * u.x), (-1, 1)),
    Activation("Act_Exponential", "Bell", "e^(−x²/2)", lambda u: np.exp(-0.5 * u.x * u.x)),
    Activation("Act_Softmax", "SNNS's softmax", "e^−x, not normalised", _snns_softmax, None, passes_error),
    Activation("Act_CC_Thresh", "Step with bias", "1 if x ≥ 0", lambda u: _step(u.x >= 0), (0, 1), passes_error),
    Activation("Act_StepFunc", "Step", "1 if s > 0", lambda u: _step(u.s > 0), (0, 1), passes_error, 0),
    Activation("Act_HystStep", "Step with hysteresis", "1 if s − θ > 0.1, 0 if s − θ < −0.1, else as before",
               lambda u: _step(u.s - u.b > 0.1, np.where(u.s - u.b < -0.1, 0, u.old)), (0, 1), passes_error, -1,
               remembers=True),
    Activation("Act_Signum", "Sign", "1 if s > 0, else −1", lambda u: _step(u.s > 0, -1), (-1, 1), passes_error, 0),
    Activation("Act_Signum0", "Sign or 0", "sign s", lambda u: _sign(u.s, 0), (-1, 1), passes_error, 0),
    Activation("Act_BAM", "Sign or as before", "sign s, as before at 0", lambda u: _sign(u.s, u.old), (-1, 1),
               passes_error, 0, remembers=True),
    _logic("less_than_0", "s < 0", lambda s: s < 0),
    _logic("at_most_0", "s ≤ 0", lambda s: s <= 0),
    _logic("at_least_1", "s ≥ 1", lambda s: s >= 1),
    _logic("at_least_2", "s ≥ 2", lambda s: s >= 2),
    _logic("exactly_1", "0.8 < s < 1.2", lambda s: (s > 0.8) & (s < 1.2)),
    Activation("Act_Product", "Product", "Π w·o", lambda u: u.s, None, passes_error, 0, combiners.PRODUCT),
    Activation("Act_MinOutPlusWeight", "Minimum of o + w", "min(o + w)", lambda u: u.s, None, passes_error, 0,
               combiners.LEAST_SUM),
    Activation("Act_RM", "Rumelhart and McClelland", "a + 0.15·s·(1 − a if s > 0, else 1 + a) − 0.15a",
               _rumelhart_mcclelland, (-1, 1), passes_error, 0, remembers=True),
    SKIPS_INHIBIT,
    Activation("Act_TD_Logistic", "Logistic, time delay", "1 / (1 + e^−x)", lambda u: logistic(u.x)),
    Activation("Act_TD_Elliott", "Elliott, time delay", "x / (1 + abs x)", lambda u: u.x / (1 + np.abs(u.x)), (-1, 1)),
    Activation("Act_TACOMA", "TACOMA", "1 / (1 + e^−x) − ½, times its window", lambda u: logistic(u.x) - 0.5,
               (-0.5, 0.5)),
    _radial("Act_Euclid", "Distance", "√q", lambda u: np.sqrt(u.s)),
    _radial("Act_RBF_Gaussian", "Radial Gaussian", "e^(−bq)", lambda u: np.exp(-u.b * u.s)),
    _radial("Act_RBF_MultiQuadratic", "Radial multiquadratic", "√(q + b)", lambda u: np.sqrt(u.x)),
    _radial("Act_RBF_ThinPlateSpline", "Radial thin-plate spline", "b²·q·ln(b√q)", _thin_plate),
)
# fmt: on

# By name. Extensions add theirs.
ACTIVATIONS: dict[str, Activation] = {each.name: each for each in BUILT_IN}

OUTPUT_FUNCTIONS: dict[str, Callable[[Any], Any]] = {
    "Out_Identity": lambda a: a,
    "Out_Clip_01": lambda a: np.minimum(np.maximum(a, 0), 1),
    "Out_Clip_11": lambda a: np.minimum(np.maximum(a, -1), 1),
    "Out_Threshold05": lambda a: _step(a >= 0.5),
}

# SNNS functions that load and save but do not run. Those of ART are left only in a network that is wired unusually.
DORMANT: dict[str, str] = {
    **dict.fromkeys(["Act_ART1_NC", "Act_ARTMAP_NCa", "Act_ARTMAP_NCb", "Act_ARTMAP_DRho"], "ART"),
    **{f"Act_ART2_{end}": "ART" for end in ("Identity", "NormP", "NormV", "NormW", "NormIP", "Rec", "Rst")},
    **dict.fromkeys(["Out_ART2_Noise_PLin", "Out_ART2_Noise_ContDiff"], "ART"),
    "Act_Component": "display",
}

_WITH_PARAMETER = re.compile(r"(\w+)\(([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d\d?)?)\)")


def parse_activation(text: str) -> tuple[Activation, float]:
    """The function and its parameter, from `Act_TanH` or `Act_SteepLogistic(4)`."""
    match = _WITH_PARAMETER.fullmatch(text)
    function = ACTIVATIONS.get(match[1] if match else text)
    if function is None or (match and not function.parameter):
        spellings = {name.lower(): name for name in ACTIVATIONS}
        near = get_close_matches(f"act_{text.lower().removeprefix('act_')}", spellings, cutoff=0.75)
        others = ", ".join(spellings[each] for each in near) or "Act_Logistic, Act_TanH or Act_ReLU"
        raise NnsimError(f"There is no activation function '{text}'. Load its extension, or use one such as {others}.")
    return function, float(match[2]) if match else function.parameter[1] if function.parameter else 1.0


def activation_named(text: str) -> str:
    """The proper spelling of an activation that was typed in any letter case, and perhaps without Act_."""
    name, bracket, rest = text.partition("(")
    spelling = next(
        (each for each in ACTIVATIONS if name.lower() in (each.lower(), each.lower().removeprefix("act_"))), name
    )
    parse_activation(spelling + bracket + rest)
    return spelling + bracket + rest


def spell_activation(function: Activation, parameter: float) -> str:
    return f"{function.name}({parameter:g})" if function.parameter else function.name


def bias_name(spelling: str) -> tuple[str, str]:
    """What a unit calls its bias if its activation has this `spelling`, and the symbol."""
    function = ACTIVATIONS.get(spelling.partition("(")[0])
    return ("Threshold", "θ") if function and function.bias_sign < 0 else ("Bias", "b")
