"""Gradient descent and its variants (Rumelhart, Hinton and Williams, 1986)."""

from dataclasses import dataclass
from typing import Any

from nnsim.model.network import Network
from nnsim.model.parameters import parameter
from nnsim.rules.base import WHOLE_EPOCH, Rule, learning_rate, tolerance
from nnsim.rules.explaining import Change, Equation, tex
from nnsim.rules.tidying import without_idle_units


@dataclass(frozen=True)
class Descent(Rule):
    rests = True
    averages = True

    eta: float = learning_rate(0.2)

    def step(self, w: Any, g: Any, updates: Any, memory: Any) -> tuple[Any, ...]:
        return (w + self.eta * g,)

    def explain(self, change: Change) -> list[Equation]:
        return [Equation(rf"\Delta {change.name}", r"\eta\, g", rf"{tex(self.eta)}\cdot {tex(change.g)}", change.step)]


@dataclass(frozen=True)
class Std_Backpropagation(Descent):
    """After each pattern, w += ηg."""

    title = "Backpropagation"
    snns_name = "Std_Backpropagation"

    dmax: float = tolerance(slot=1)


@dataclass(frozen=True)
class BackpropBatch(Std_Backpropagation):
    """After each epoch, w += ηg with g averaged over all patterns."""

    title = "Backpropagation, batch"
    snns_name = "BackpropBatch"

    eta: float = learning_rate(2.0)

    @property
    def period(self) -> int:
        return WHOLE_EPOCH


@dataclass(frozen=True)
class BackpropChunk(Std_Backpropagation):
    """After every N patterns, w += ηg with g averaged over them."""

    title = "Backpropagation, chunks"
    snns_name = "BackpropChunk"

    eta: float = learning_rate(1.0)
    chunk: int = parameter(16, "Chunk size", "Patterns per weight change.", 1, 10**9, symbol="N", slot=2)

    @property
    def period(self) -> int:
        return self.chunk


@dataclass(frozen=True)
class BackpropMomentum(Rule):
    """After each pattern, d = ηg + μd and w += d, with c added to every derivative."""

    title = "Backpropagation with momentum"
    snns_name = "BackpropMomentum"
    n_memories = 1

    eta: float = learning_rate(0.2)
    mu: float = parameter(0.5, "Momentum", "The share of the last step that is repeated.", 0, 1, symbol="μ", slot=1)
    flat_spot: float = parameter(
        0.1,
        "Flat-spot term",
        "Added to the derivative, so saturated units still learn.",
        0,
        1,
        symbol="c",
        slot=2,
    )
    dmax: float = tolerance(slot=3)

    def step(self, w: Any, g: Any, updates: Any, memory: Any) -> tuple[Any, ...]:
        change = self.eta * g + self.mu * memory[0]
        return w + change, change

    def explain(self, change: Change) -> list[Equation]:
        step, filled = (
            rf"\Delta {change.name}",
            rf"{tex(self.eta)}\cdot {tex(change.g)} + {tex(self.mu)}\cdot {tex(change.memory[0])}",
        )
        return [Equation(step, rf"\eta\, g + \mu\, {step}^{{\mathrm{{old}}}}", filled, change.step)]


@dataclass(frozen=True)
class BackpropWeightDecay(Rule):
    """After each pattern, w += ηg − γw. Links weaker than dmin are removed, and so are hidden units left idle."""

    title = "Backpropagation with weight decay"
    snns_name = "BackpropWeightDecay"

    eta: float = learning_rate(0.2)
    gamma: float = parameter(1e-5, "Decay", "The share of each weight lost per pattern.", 0, 1, symbol="γ", slot=1)
    dmin: float = parameter(0.0, "Smallest weight", "A weaker link is removed.", 0, 1000, symbol="dmin", slot=2)
    dmax: float = tolerance(slot=3)

    def step(self, w: Any, g: Any, updates: Any, memory: Any) -> tuple[Any, ...]:
        return (w + (self.eta * g - self.gamma * w),)

    def explain(self, change: Change) -> list[Equation]:
        filled = rf"{tex(self.eta)}\cdot {tex(change.g)} - {tex(self.gamma)}\cdot {tex(change.w)}"
        return [Equation(rf"\Delta {change.name}", rf"\eta\, g - \gamma\, {change.name}", filled, change.step)]

    def tidy(self, network: Network) -> Network:
        return without_idle_units(network)
