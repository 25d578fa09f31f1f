"""Activation and output functions, each declared once beside its derivative.

The formulas are branch-free numpy. They run on arrays as they stand, and `jit.tracing` turns them into
vector instructions for the kernels.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from nnsim.engine import combiners
from nnsim.engine.combiners import Combiner
from nnsim.errors import NnsimError


class Unit(NamedTuple):
    """What a formula may use."""

    s: Any  # the net input
    b: Any  # the bias
    old: Any = 0  # the activation for the pattern before
    k: Any = 1  # the function's own parameter

    @property
    def x(self) -> Any:
        return self.s + self.b


@dataclass(frozen=True)
class Activation:
    name: str
    title: str
    formula: str
    value: Callable[[Unit], Any]
    # SNNS lets the error pass unchanged through a function that has no derivative.
    slope: Callable[[Unit, Any], Any] = lambda unit, a: 1
    range: tuple[float, float] | None = (0, 1)
    bias_sign: float = 1  # -1 for a threshold, 0 where the bias is not added
    combiner: Combiner = combiners.SUM
    parameter: tuple[str, float] | None = None  # its name and default
    remembers: bool = False  # uses `old`
    in_snns: bool = True

    @property
    def typeset(self) -> tuple[str, str]:
        """Value and derivative in LaTeX, with NET, OUT, BIAS and PARAMETER to be filled in."""
        return _TYPESET.get(self.name.removesuffix("Tbl"), ("f(NET)", "f'(NET)"))

    @property
    def is_often_zero(self) -> bool:
        with np.errstate(all="ignore"):
            return not np.any(self.value(Unit(np.array([-1.0, -2.0]), 0)))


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


def logistic(x: Any) -> Any:
    # Symmetric, so that float32 saturates where SNNS does; Rprop's curve depends on it.
    e = np.exp(-np.abs(x))
    q = e / (1 + e)
    return np.where(x > 0, 1 - q, q)


def _step(condition: Any, off: Any = 0) -> Any:
    return np.where(condition, 1, off)


def _sign(s: Any, at_zero: Any) -> Any:
    return _step(s > 0, np.where(s < 0, -1, at_zero))


def _logistic_slope(unit: Unit, a: Any) -> Any:
    return a * (1 - a)


def _rumelhart_mcclelland(u: Unit) -> Any:
    return u.old + 0.15 * u.s * np.where(u.s > 0, 1 - u.old, 1 + u.old) - 0.15 * u.old


def _snns_softmax(u: Unit) -> Any:
    return np.minimum(np.square(np.exp(-0.5 * u.x)), np.finfo(np.float32).max)


def _thin_plate(u: Unit) -> Any:
    return np.where(u.s > 0, u.b * u.b * u.s * np.log(u.b * np.sqrt(np.maximum(u.s, 1e-30))), 0)


def _logic(name: str, formula: str, test: Callable[[Any], Any]) -> Activation:
    title = name.replace("_", " ").capitalize()
    return Activation(f"Act_{name}", title, f"1 if {formula}", lambda u: _step(test(u.s)), bias_sign=0)


def _radial(name: str, title: str, formula: str, value: Callable[[Unit], Any]) -> Activation:
    return Activation(name, title, formula, value, range=None, bias_sign=0, combiner=combiners.SQUARED_DISTANCE)


# The kernels normalise this one over the softmax units of a stage.
SOFTMAX = Activation("Act_TrueSoftmax", "Softmax", "e^x / Σ e^x", lambda u: u.x, in_snns=False)
SKIPS_INHIBIT = Activation(
    "Logistic_notInhibit", "Logistic without Inhibit", "logistic, skipping the site Inhibit",
    lambda u: logistic(u.x), _logistic_slope,
)  # fmt: skip
CONSTANT = Activation("constant", "Constant", "the initial activation", lambda u: u.old, remembers=True)

# fmt: off
ACTIVATIONS: dict[str, Activation] = {each.name: each for each in (
    Activation("Act_Logistic", "Logistic", "1 / (1 + e^−x)", lambda u: logistic(u.x), _logistic_slope),
    Activation("Act_SteepLogistic", "Logistic with steepness", "1 / (1 + e^−kx)",
               lambda u: logistic(u.k * u.x), lambda u, a: u.k * a * (1 - a),
               parameter=("steepness", 2.0), in_snns=False),
    Activation("Act_TanH", "Tanh", "tanh x", lambda u: np.tanh(u.x), lambda u, a: 1 - a * a, (-1, 1)),
    Activation("Act_Perceptron", "Threshold", "1 if s ≥ b", lambda u: _step(u.s >= u.b), bias_sign=-1),
    Activation("Act_IdentityPlusBias", "Linear", "x", lambda u: u.x, range=None),
    Activation("Act_ReLU", "ReLU", "max(0, x)", lambda u: np.maximum(u.x, 0), lambda u, a: _step(u.x > 0),
               None, in_snns=False),
    Activation("Act_LeakyReLU", "Leaky ReLU", "x if x > 0, else kx",
               lambda u: np.where(u.x > 0, u.x, u.k * u.x), lambda u, a: _step(u.x > 0, u.k),
               None, parameter=("leak", 0.01), in_snns=False),
    SOFTMAX,
    Activation("Act_LogSym", "Logistic − ½", "1 / (1 + e^−x) − ½",
               lambda u: logistic(u.x) - 0.5, lambda u, a: 0.25 - a * a, (-0.5, 0.5)),
    Activation("Act_TanH_Xdiv2", "Tanh of x/2", "tanh(x/2), x within ±9",
               lambda u: np.tanh(np.minimum(np.maximum(u.x, -9), 9) * 0.5), lambda u, a: (1 - a * a) * 0.5, (-1, 1)),
    Activation("Act_Elliott", "Elliott", "x / (1 + abs x)",
               lambda u: u.x / (1 + np.abs(u.x)), lambda u, a: np.square(1 - np.abs(a)), (-1, 1)),
    Activation("Act_LogisticTbl", "Logistic (table)", "1 / (1 + e^−x)", lambda u: logistic(u.x), _logistic_slope),
    Activation("Act_Identity", "Linear without bias", "s", lambda u: u.s, range=None, bias_sign=0),
    Activation("Act_BSB", "Brain state in a box", "s·b", lambda u: u.s * u.b, lambda u, a: u.b, None, bias_sign=0),
    Activation("Act_Sinus", "Sine", "sin(0.1x)",
               lambda u: np.sin(0.1 * u.x), lambda u, a: 0.1 * np.cos(0.1 * u.x), (-1, 1)),
    Activation("Act_Exponential", "Bell", "e^(−x²/2)", lambda u: np.exp(-0.5 * u.x * u.x), lambda u, a: -u.x * a),
    Activation("Act_Softmax", "SNNS's softmax", "e^−x, not normalised", _snns_softmax, range=None),
    Activation("Act_CC_Thresh", "Step with bias", "1 if x ≥ 0", lambda u: _step(u.x >= 0)),
    Activation("Act_StepFunc", "Step", "1 if s > 0", lambda u: _step(u.s > 0), bias_sign=0),
    Activation("Act_HystStep", "Step with hysteresis", "1 if s − b > 0.1, 0 if s − b < −0.1, else as before",
               lambda u: _step(u.s - u.b > 0.1, np.where(u.s - u.b < -0.1, 0, u.old)), bias_sign=-1, remembers=True),
    Activation("Act_Signum", "Sign", "1 if s > 0, else −1", lambda u: _step(u.s > 0, -1), range=(-1, 1), bias_sign=0),
    Activation("Act_Signum0", "Sign or 0", "sign s", lambda u: _sign(u.s, 0), range=(-1, 1), bias_sign=0),
    Activation("Act_BAM", "Sign or as before", "sign s, as before at 0",
               lambda u: _sign(u.s, u.old), range=(-1, 1), bias_sign=0, remembers=True),
    _logic("less_than_0", "s < 0", lambda s: s < 0),
    _logic("at_most_0", "s ≤ 0", lambda s: s <= 0),
    _logic("at_least_1", "s ≥ 1", lambda s: s >= 1),
    _logic("at_least_2", "s ≥ 2", lambda s: s >= 2),
    _logic("exactly_1", "0.8 < s < 1.2", lambda s: (s > 0.8) & (s < 1.2)),
    Activation("Act_Product", "Product", "Π w·o", lambda u: u.s, range=None, bias_sign=0, combiner=combiners.PRODUCT),
    Activation("Act_MinOutPlusWeight", "Minimum of o + w", "min(o + w)",
               lambda u: u.s, range=None, bias_sign=0, combiner=combiners.LEAST_SUM),
    Activation("Act_RM", "Rumelhart and McClelland", "a + 0.15·s·(1 − a if s > 0, else 1 + a) − 0.15a",
               _rumelhart_mcclelland, range=(-1, 1), bias_sign=0, remembers=True),
    SKIPS_INHIBIT,
    _radial("Act_Euclid", "Distance", "√q", lambda u: np.sqrt(u.s)),
    _radial("Act_RBF_Gaussian", "Radial Gaussian", "e^(−bq)", lambda u: np.exp(-u.b * u.s)),
    _radial("Act_RBF_MultiQuadratic", "Radial multiquadratic", "√(q + b)", lambda u: np.sqrt(u.x)),
    _radial("Act_RBF_ThinPlateSpline", "Radial thin-plate spline", "b²·q·ln(b√q)", _thin_plate),
)}
# fmt: on


def _thin_plate_slopes(u: Unit, a: Any) -> tuple[Any, Any]:
    half = np.where(u.s > 0, np.log(u.b * np.sqrt(np.maximum(u.s, 1e-30))) + 0.5, 0)
    return u.b * u.b * half, 2 * u.b * u.s * half


# ∂a/∂q and ∂a/∂b of the functions that radial-basis learning trains.
RADIAL_SLOPES: dict[str, Callable[[Unit, Any], tuple[Any, Any]]] = {
    "Act_RBF_Gaussian": lambda u, a: (-u.b * a, -u.s * a),
    "Act_RBF_MultiQuadratic": lambda u, a: (0.5 / a, 0.5 / a),
    "Act_RBF_ThinPlateSpline": _thin_plate_slopes,
}

OUTPUT_FUNCTIONS: dict[str, Callable[[Any], Any]] = {
    "Out_Identity": lambda a: a,
    "Out_Clip_01": lambda a: np.minimum(np.maximum(a, 0), 1),
    "Out_Clip_11": lambda a: np.minimum(np.maximum(a, -1), 1),
    "Out_Threshold05": lambda a: _step(a >= 0.5),
}

# SNNS functions that load and save but do not run, with the family that needs them.
DORMANT: dict[str, str] = {
    **dict.fromkeys(["Act_ART1_NC", "Act_ARTMAP_NCa", "Act_ARTMAP_NCb", "Act_ARTMAP_DRho"], "ART"),
    **{f"Act_ART2_{end}": "ART" for end in ("Identity", "NormP", "NormV", "NormW", "NormIP", "Rec", "Rst")},
    **dict.fromkeys(["Out_ART2_Noise_PLin", "Out_ART2_Noise_ContDiff"], "ART"),
    **dict.fromkeys(["Act_TD_Logistic", "Act_TD_Elliott"], "time-delay"),
    "Act_TACOMA": "TACOMA",
    "Act_Component": "display",
}

_WITH_PARAMETER = re.compile(r"(\w+)\(([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d\d?)?)\)")


def parse_activation(text: str) -> tuple[Activation, float]:
    """The function and its parameter, from `Act_TanH` or `Act_SteepLogistic(4)`."""
    match = _WITH_PARAMETER.fullmatch(text)
    function = ACTIVATIONS.get(match[1] if match else text)
    if function is None or (match and not function.parameter):
        raise NnsimError(f"There is no activation function '{text}'. Use one of: {', '.join(ACTIVATIONS)}.")
    return function, float(match[2]) if match else function.parameter[1] if function.parameter else 1.0


def spell_activation(function: Activation, parameter: float) -> str:
    return f"{function.name}({parameter:g})" if function.parameter else function.name
