"""SNNS's names for some optimisers on Jordan and Elman networks, with its order of parameters."""

from nnsim.families.context.family import CONTEXT
from nnsim.optimisers.backpropagation import BackpropMomentum, Std_Backpropagation
from nnsim.optimisers.gradient import real_share
from nnsim.optimisers.quickprop import Quickprop
from nnsim.optimisers.rprop import Rprop


class JE_BP(Std_Backpropagation):
    """Δw = ηg, with the context units as further inputs (Jordan, 1986; Elman, 1990)."""

    title = "Context: backpropagation"
    snns_name = "JE_BP"
    family = CONTEXT

    real_share: float = real_share(slot=2)


class JE_BP_Momentum(BackpropMomentum):
    """Δw = ηg + μd, with the context units as further inputs (Jordan, 1986; Elman, 1990)."""

    title = "Context: momentum"
    snns_name = "JE_BP_Momentum"
    family = CONTEXT

    real_share: float = real_share(slot=4)


class JE_Quickprop(Quickprop):
    """Quickprop's step, with the context units as further inputs (SNNS)."""

    title = "Context: Quickprop"
    snns_name = "JE_Quickprop"
    family = CONTEXT

    real_share: float = real_share(slot=4)


class JE_Rprop(Rprop):
    """Rprop's step, with the context units as further inputs (SNNS)."""

    title = "Context: Rprop"
    snns_name = "JE_Rprop"
    family = CONTEXT

    real_share: float = real_share(slot=3)
