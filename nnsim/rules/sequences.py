"""Rules for networks with feedback. Each takes its step from a feed-forward rule."""

from dataclasses import dataclass

from nnsim.model.families import CONTEXT, RECURRENT
from nnsim.model.parameters import parameter
from nnsim.rules.backpropagation import BackpropMomentum, Std_Backpropagation
from nnsim.rules.base import WHOLE_EPOCH, Rule, learning_rate
from nnsim.rules.quickprop import Quickprop
from nnsim.rules.rprop import Rprop


def _real_share(slot: int) -> float:
    help = "The context sees this share of an output, and the rest of its target."
    return parameter(0.5, "Real output", help, 0, 1, symbol="r", slot=slot)


def _backsteps(slot: int) -> int:
    return parameter(5, "Steps back", "How far the error goes, the current step included.", 1, 100, slot=slot)


@dataclass(frozen=True)
class JE_BP(Std_Backpropagation):
    """Backpropagation, with the context units as further inputs."""

    title = "Context: backpropagation"
    snns_name = "JE_BP"
    family = CONTEXT

    real_share: float = _real_share(2)


@dataclass(frozen=True)
class JE_BP_Momentum(BackpropMomentum):
    """Backpropagation with momentum, with the context units as further inputs."""

    title = "Context: momentum"
    snns_name = "JE_BP_Momentum"
    family = CONTEXT

    real_share: float = _real_share(4)


@dataclass(frozen=True)
class JE_Quickprop(Quickprop):
    """Quickprop, with the context units as further inputs."""

    title = "Context: Quickprop"
    snns_name = "JE_Quickprop"
    family = CONTEXT

    real_share: float = _real_share(4)


@dataclass(frozen=True)
class JE_Rprop(Rprop):
    """Rprop, with the context units as further inputs."""

    title = "Context: Rprop"
    snns_name = "JE_Rprop"
    family = CONTEXT

    real_share: float = _real_share(3)


@dataclass(frozen=True)
class BPTT(Rule):
    """After each pattern, d = ηg + μd and w += d, with g the slope of (t − o)² through the last steps."""

    title = "Through time"
    snns_name = "BPTT"
    family = RECURRENT
    n_memories = 1
    averages = True
    step = BackpropMomentum.step

    eta: float = learning_rate(0.2)
    mu: float = parameter(0.5, "Momentum", "The share of the last step that is repeated.", 0, 1, symbol="μ", slot=1)
    backsteps: int = _backsteps(2)


@dataclass(frozen=True)
class BBPTT(BPTT):
    """The same after each epoch, with g averaged over all patterns."""

    title = "Through time, batch"
    snns_name = "BBPTT"

    eta: float = learning_rate(2.0)

    @property
    def period(self) -> int:
        return WHOLE_EPOCH


@dataclass(frozen=True)
class QPTT(Rule):
    """Quickprop on the slope through time, with η divided by the number of patterns."""

    title = "Through time, Quickprop"
    snns_name = "QPTT"
    family = RECURRENT
    n_memories = 2
    step = Quickprop.step

    eta: float = learning_rate(0.5)
    mu: float = parameter(1.5, "Greatest growth", "A step is at most this times the last.", 0, 100, symbol="μ", slot=1)
    nu: float = parameter(1e-4, "Decay", "Pulls the weights towards zero.", 0, 1, symbol="ν", slot=2)
    backsteps: int = _backsteps(3)

    @property
    def period(self) -> int:
        return WHOLE_EPOCH

    def numbers(self, n_patterns: int) -> dict[str, float]:
        return super().numbers(n_patterns) | {"eta": self.eta / n_patterns}
