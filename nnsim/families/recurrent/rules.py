"""SNNS's names for some optimisers through time, with its order of parameters."""

from nnsim.core.parameters import parameter
from nnsim.families.recurrent.family import RECURRENT
from nnsim.optimisers.backpropagation import BackpropMomentum
from nnsim.optimisers.gradient import GradientRule, backsteps, batch_size
from nnsim.optimisers.quickprop import Quickprop
from nnsim.optimisers.rule import learning_rate, momentum


class _ThroughTime(GradientRule):
    family = RECURRENT

    def numbers(self, n_patterns: int) -> dict[str, float]:
        return super().numbers(n_patterns) | {"error_factor": 2}  # SNNS takes the slope of (t − o)², without a ½


class BPTT(_ThroughTime):
    """After each pattern, Δw = ηg + μd, with g the slope of (t − o)² through the last steps (Werbos, 1990)."""

    title = "Through time"
    snns_name = "BPTT"
    state = BackpropMomentum.state
    step = BackpropMomentum.step

    eta: float = learning_rate(0.2)
    mu: float = momentum(0.5, slot=1)
    backsteps: int = backsteps(2)


class BBPTT(BPTT):
    """After each epoch, Δw = ηg + μd, with the slope through time g averaged over all patterns (SNNS)."""

    title = "Through time, batch"
    snns_name = "BBPTT"

    eta: float = learning_rate(2.0)
    batch: int = batch_size(0)


class QPTT(_ThroughTime):
    """Quickprop's step on the slope through time, with η divided by the number of patterns (SNNS)."""

    title = "Through time, Quickprop"
    snns_name = "QPTT"
    state = Quickprop.state
    averages = False
    step = Quickprop.step

    eta: float = learning_rate(0.5)
    mu: float = parameter(1.5, "Greatest growth", "A step is at most this times the last.", 0, 100, symbol="μ", slot=1)
    nu: float = parameter(1e-4, "Decay", "Pulls the weights towards zero.", 0, 1, symbol="ν", slot=2)
    backsteps: int = backsteps(3)
    batch: int = batch_size(0)

    def numbers(self, n_patterns: int) -> dict[str, float]:
        return super().numbers(n_patterns) | {"eta": self.eta / n_patterns}
