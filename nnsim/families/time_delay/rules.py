"""Backpropagation for time-delay networks."""

from nnsim.network.network import Network
from nnsim.network.time_delay import has_copies
from nnsim.optimisers.backpropagation import Std_Backpropagation


class TimeDelayBackprop(Std_Backpropagation):
    """After each pattern, Δw = ηg, with g the mean over the copies of a weight (Waibel et al., 1989)."""

    title = "Time-delay backpropagation"
    snns_name = "TimeDelayBackprop"
    averages_copies = True

    def unmet_need(self, network: Network) -> str:
        return super().unmet_need(network) or ("" if has_copies(network) else "needs a time-delay network")
