"""BackPercolation (Jurik, 1990)."""

from nnsim.core.parameters import parameter
from nnsim.network.network import Network
from nnsim.optimisers.rule import RATE_SLIDER, Rule, tolerance


class BackPercolation(Rule):
    """Each unit gets an error of its own, and moves its weights just enough to remove it (Jurik, 1990)."""

    title = "BackPercolation"
    snns_name = "BackPercolation"
    driver = "feedforward.percolation_driver"

    rate: float = parameter(
        1.0, "Error factor", "An output's error is this times t − o.", 0, 1000, symbol="λ", slot=0, slider=RATE_SLIDER
    )
    threshold: float = parameter(
        0.1, "Adapting below", "Once the mean absolute error is lower, λ adapts.", 0, 1000, symbol="θ", slot=1
    )
    dmax: float = tolerance(slot=2)

    def unmet_need(self, network: Network) -> str:
        return super().unmet_need(network) or ("needs units without sites" if network.links.site.any() else "")
