"""A rule that follows the gradient combines an optimiser's step with a batch size, a loss and a schedule."""

from functools import lru_cache
from types import SimpleNamespace
from typing import Any, ClassVar, NamedTuple, NoReturn

import numpy as np

from nnsim.core.parameters import parameter
from nnsim.engine.signal import Signal
from nnsim.errors import NnsimError
from nnsim.formula.derivatives import substituted
from nnsim.formula.graph import (
    Formula,
    FormulaError,
    as_number,
    check_repeatable,
    evaluate,
    key_of,
    variable,
    variables_of,
)
from nnsim.formula.typesetting import latex, tex
from nnsim.network import losses
from nnsim.network.activations import SOFTMAX
from nnsim.network.family import FEED_FORWARD, Family, family_of, radial_unmet_need
from nnsim.network.network import LOGISTIC, Network
from nnsim.optimisers.explaining import Change, Equation
from nnsim.optimisers.rule import WHOLE_EPOCH, Rule, has_radial_units, learning_rate
from nnsim.optimisers.schedules import CONSTANT, SCHEDULES

# The variables of a step, besides the rule's parameters and its state. No name in Python can be spelled so.
WEIGHT, GRADIENT, UPDATES, UPDATES_PER_SPAN = "the weight", "the gradient", "the updates", "updates per span"
_BATCH_HELP = "Patterns per weight change; 0 for a whole epoch."
_LONGEST_LINE = 220  # characters of LaTeX
_GREEK = {"α": r"\alpha", "β": r"\beta", "γ": r"\gamma", "ε": r"\varepsilon", "η": r"\eta", "λ": r"\lambda",
          "μ": r"\mu", "ν": r"\nu", "ρ": r"\rho", "₁": "_1", "₂": "_2"}  # fmt: skip


def state_variable(name: str) -> str:
    return f"state {name}"


def batch_size(default: int, kw_only: bool = True) -> int:
    return parameter(default, "Batch size", _BATCH_HELP, 0, 10**9, symbol="N", kw_only=kw_only, zero="all")


def real_share(slot: int | None = None) -> float:
    help = "In a Jordan network, the context sees this share of an output, and the rest of its target."
    return parameter(0.5, "Real output", help, 0, 1, symbol="r", slot=slot, kw_only=slot is None)


def backsteps(slot: int | None = None) -> int:
    help = "In a fully recurrent network, how far the error goes back, the current step included."
    return parameter(5, "Steps back", help, 1, 100, slot=slot, kw_only=slot is None)


class TracedStep(NamedTuple):
    change: Formula  # of the weight, before the schedule
    rate: Formula  # the schedule's factor
    new_state: tuple[Formula, ...]

    @property
    def new_weight(self) -> Formula:
        return as_number(variable(WEIGHT) + (self.change if self.rate.is_number(1) else self.rate * self.change))

    @property
    def key(self) -> str:
        """Two steps with the same key compute the same."""
        return key_of([self.change, *self.new_state])

    @property
    def rests(self) -> bool:
        """Whether a gradient of zero changes nothing, so that inputs of zero can be skipped."""
        return not self.new_state and substituted(self.change, GRADIENT, 0).is_number(0)


@lru_cache(maxsize=256)
def _traced(kind: Any, choices: tuple[tuple[str, bool | str], ...]) -> TracedStep:
    first, second = _traced_once(kind, choices), _traced_once(kind, choices)
    check_repeatable([first.change, *first.new_state], [second.change, *second.new_state])
    return first


class _State(SimpleNamespace):
    def __getattr__(self, name: str) -> NoReturn:
        raise FormulaError(f"The step reads state.{name}. Add '{name}' to the names in `state`.")


def _traced_once(kind: Any, choices: tuple[tuple[str, bool | str], ...]) -> TracedStep:
    # Numbers become variables, so that they can change without compiling again. Choices stay what they are.
    rule = object.__new__(kind)
    vars(rule).update({name: variable(name) for name in kind.parameters()} | dict(choices))
    state = _State(updates=variable(UPDATES), **{name: variable(state_variable(name)) for name in kind.state})
    change = as_number(rule.step(variable(WEIGHT), variable(GRADIENT), state))
    if unknown := sorted(vars(state).keys() - {"updates", *kind.state}):
        raise FormulaError(f"The step sets state.{unknown[0]}. Add '{unknown[0]}' to the names in `state`.")
    for name in set(kind.state) & {each.removeprefix(state_variable("")) for each in variables_of([change])}:
        is_given_at_the_start = (kind.begin, kind.resume) != (Rule.begin, Rule.resume)
        if as_number(getattr(state, name)).key == variable(state_variable(name)).key and not is_given_at_the_start:
            raise FormulaError(
                f"The step never sets state.{name}, so it would stay 0. Assign it, as in state.{name} = …."
            )
    rate = as_number(SCHEDULES[rule.schedule](variable(UPDATES) / variable(UPDATES_PER_SPAN)))
    return TracedStep(change, rate, tuple(as_number(getattr(state, name)) for name in kind.state))


def _symbol(text: str) -> str:
    if len(text) == 1 or text[0] in _GREEK:
        return "".join(_GREEK.get(letter, letter) for letter in text) + " "
    return rf"\mathit{{{text.replace('_', '-')}}}"


class GradientRule(Rule):
    """Its `step` is a formula, which the engine compiles. Unless it names a family, it trains any with a gradient."""

    averages: ClassVar[bool] = True  # `g` is the mean over the patterns of an update, not their sum

    batch: int = batch_size(1)
    loss: str = parameter(
        losses.USUAL,
        "Loss",
        "The usual one is squared, or the cross-entropy for softmax outputs. The graph shows the SSE.",
        choices=(losses.USUAL, *losses.LOSSES),
        kw_only=True,
    )
    schedule: str = parameter(
        CONSTANT,
        "Schedule",
        "Within a span, steps halve, fall to a tenth, fall along a cosine and start again, or rise to their full size.",
        choices=tuple(SCHEDULES),
        kw_only=True,
    )
    span: int = parameter(100, "Span", "Of the schedule, in epochs.", 1, 2 * 10**9, kw_only=True)
    real_share: float = real_share()
    backsteps: int = backsteps()

    def step(self, w: Any, g: Any, state: Any) -> Any:
        """The change Δw of the weight `w`, where `g` = δ·o points downhill.

        `state` has the numbers that the class names in `state`, to read and to set, and `updates`, the count of
        steps before this one.
        """
        raise FormulaError(f"{type(self).__name__} has no step. Define step(self, w, g, state).")

    @property
    def choices(self) -> tuple[tuple[str, bool | str], ...]:
        """The parameters that are no numbers. A step may branch on them."""
        return tuple((name, value) for name, value in self.values().items() if isinstance(value, bool | str))

    @property
    def traced(self) -> TracedStep:
        kind: Any = type(self)
        return _traced(kind, self.choices)

    @classmethod
    def has_step(cls) -> bool:
        return True

    @classmethod
    def is_general(cls) -> bool:
        """Whether it trains any family that has a gradient."""
        return cls.family.is_feed_forward and not cls.driver and cls.signal is Signal.GRADIENT

    @property
    def period(self) -> int:
        return self.batch or WHOLE_EPOCH

    def family_for(self, network: Network) -> Family:
        own = family_of(network)
        is_own = self.is_general() and own is not None and own.has_gradient and own is not self.family
        return (
            own if own and is_own and self.family.unmet_need(network) and not own.unmet_need(network) else self.family
        )

    def driver_for(self, network: Network) -> str:
        if self.is_general() and has_radial_units(network):
            return "radial.driver"
        return super().driver_for(network)

    def unmet_need(self, network: Network) -> str:
        is_radial = self.is_general() and has_radial_units(network)
        return (radial_unmet_need(network) if is_radial else super().unmet_need(network)) or self.loss_unmet_need(
            network
        )

    def loss_unmet_need(self, network: Network) -> str:
        """What the `network` lacks for the loss, as "needs …"; empty if it fits."""
        if self.loss == losses.CROSS_ENTROPY.name:
            outputs = network.output_units
            is_plain = set(network.units.output[outputs].tolist()) == {"Out_Identity"}
            if not is_plain or not set(network.units.activation[outputs].tolist()) <= {LOGISTIC, SOFTMAX.name}:
                return "needs logistic or softmax outputs for the cross-entropy"
            if not self.family_for(network).has_contexts and np.isin(network.links.source, outputs).any():
                return "needs outputs that feed nothing for the cross-entropy"
        return ""

    def check_loss(self, network: Network) -> None:
        """Raises `NnsimError` if the `network` does not fit the loss."""
        if unmet_need := self.loss_unmet_need(network):
            raise NnsimError(f"{type(self).__name__} {unmet_need}. Change the network, or choose another loss.")

    def applies(self, name: str, network: Network) -> bool:
        if name == "span":
            return self.schedule != CONSTANT
        own = (family_of(network) or FEED_FORWARD).parameters if self.is_general() else self.family.parameters
        return name in own or name not in ("real_share", "backsteps")

    def numbers(self, n_patterns: int) -> dict[str, float]:
        per_span = self.span * -(-n_patterns // self.period)
        return super().numbers(n_patterns) | {UPDATES_PER_SPAN: per_span, "centre_factor": 2, "error_factor": 1}

    def rate_after(self, updates: int, n_patterns: int) -> float:
        """The schedule's factor after so many `updates`, with `n_patterns` in an epoch."""
        return float(evaluate([self.traced.rate], {**self.numbers(n_patterns), UPDATES: float(updates)})[0])

    def explain(self, change: Change) -> list[Equation]:
        """Each formula of the step, typeset. The results are the engine's, and not computed again."""
        known = {
            WEIGHT: (change.name, change.w),
            GRADIENT: ("g", change.g),
            UPDATES: ("n", change.updates),
            **{state_variable(name): (_symbol(name), change.memory[k]) for k, name in enumerate(self.state)},
        }
        step = self.traced
        for name in set(variables_of([step.change, *step.new_state])) - known.keys():
            known[name] = _symbol(self.parameters()[name].symbol or name), getattr(self, name)
        symbols = {variable(name).key: symbol for name, (symbol, _) in known.items()}
        numbers = {variable(name).key: tex(value) for name, (_, value) in known.items()}
        equations = []
        for name, formula, result in zip(self.state, step.new_state, change.new_memory, strict=False):
            if formula.operation is not None and formula.key != step.change.key:
                left = f"{{{_symbol(name)}}}'"
                equations.append(Equation(left, latex(formula, symbols), latex(formula, numbers), result))
                symbols[formula.key], numbers[formula.key] = left, tex(result)
        left = rf"\Delta {change.name}"
        filled, remark = latex(step.change, numbers), ""
        if UPDATES in variables_of([step.change]):
            remark = "n counts the steps before this one."
        # A very long line would be set slowly, and too small to read.
        filled = filled if len(filled) < _LONGEST_LINE else ""
        return [*equations, Equation(left, latex(step.change, symbols), filled, change.step, remark)]


class Optimiser(GradientRule):
    """The base of a rule with a learning rate `eta`, which learns from mini-batches."""

    eta: float = learning_rate(0.01)
    batch: int = batch_size(32, kw_only=False)


def computes_alike(first: Rule, second: Rule) -> bool:
    """Whether two versions of a rule take the same step, given the same parameters."""
    if not (isinstance(first, GradientRule) and isinstance(second, GradientRule)):
        return type(first) is type(second)
    return (first.traced.key, first.averages) == (second.traced.key, second.averages)
