"""Gradient descent and its variants (Rumelhart, Hinton and Williams, 1986)."""

from typing import Any, ClassVar

from nnsim.core.parameters import parameter
from nnsim.network.network import Network
from nnsim.optimisers.gradient import GradientRule, Optimiser, batch_size
from nnsim.optimisers.idle_units import without_idle_units
from nnsim.optimisers.rule import FLAT_SPOT, PRUNING, learning_rate, momentum, tolerance


class Descent(GradientRule):
    eta: float = learning_rate(0.2)

    def step(self, w: Any, g: Any, state: Any) -> Any:
        return self.eta * g


class Std_Backpropagation(Descent):
    """After each pattern, Δw = ηg (Rumelhart, Hinton and Williams, 1986)."""

    title = "Backpropagation"
    snns_name = "Std_Backpropagation"

    dmax: float = tolerance(slot=1)


class BackpropBatch(Std_Backpropagation):
    """After each epoch, Δw = ηg with g averaged over all patterns (SNNS)."""

    title = "Backpropagation, batch"
    snns_name = "BackpropBatch"

    eta: float = learning_rate(2.0)
    batch: int = batch_size(0)


class BackpropChunk(Std_Backpropagation):
    """After every N patterns, Δw = ηg with g averaged over them (SNNS)."""

    title = "Backpropagation, chunks"
    snns_name = "BackpropChunk"

    eta: float = learning_rate(1.0)
    chunk: int = parameter(16, "Chunk size", "Patterns per weight change.", 1, 10**9, symbol="N", slot=2)
    batch: ClassVar[int] = 0  # type: ignore[misc]  # SNNS calls it the chunk

    @property
    def period(self) -> int:
        return self.chunk


class BackpropMomentum(GradientRule):
    """After each pattern, Δw = ηg + μd, with d the last Δw and c added to every derivative (Fahlman, 1988)."""

    title = "Backpropagation with momentum"
    snns_name = "BackpropMomentum"
    state = ("d",)

    eta: float = learning_rate(0.2)
    mu: float = momentum(0.5, slot=1)
    flat_spot: float = parameter(
        0.1,
        "Flat-spot term",
        "Added to the derivative, so saturated units still learn.",
        0,
        1,
        symbol="c",
        slot=2,
        role=FLAT_SPOT,
    )
    dmax: float = tolerance(slot=3)

    def step(self, w: Any, g: Any, state: Any) -> Any:
        state.d = self.eta * g + self.mu * state.d
        return state.d


class Nesterov(Optimiser):
    """d = ηg + μd and Δw = ηg + μd: momentum that looks ahead (Nesterov, 1983; in the form of Bengio et al., 2013)."""

    title = "Nesterov momentum"
    state = ("d",)

    eta: float = learning_rate(0.1)
    mu: float = momentum(0.9, slot=None)

    def step(self, w: Any, g: Any, state: Any) -> Any:
        state.d = self.eta * g + self.mu * state.d
        return self.eta * g + self.mu * state.d


class BackpropWeightDecay(GradientRule):
    """After each pattern, Δw = ηg − γw (Werbos, 1988). Links below dmin go, and hidden units left idle."""

    title = "Backpropagation with weight decay"
    snns_name = "BackpropWeightDecay"

    eta: float = learning_rate(0.2)
    gamma: float = parameter(1e-5, "Decay", "The share of each weight lost per pattern.", 0, 1, symbol="γ", slot=1)
    dmin: float = parameter(
        0.0, "Smallest weight", "A weaker link is removed.", 0, 1000, symbol="dmin", slot=2, role=PRUNING
    )
    dmax: float = tolerance(slot=3)

    def step(self, w: Any, g: Any, state: Any) -> Any:
        return self.eta * g - self.gamma * w

    def prune_units(self, network: Network) -> Network:
        return without_idle_units(network)
