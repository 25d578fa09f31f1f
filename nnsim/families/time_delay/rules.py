"""Backpropagation for time-delay networks."""

from nnsim.optimisers.backpropagation import Std_Backpropagation


class TimeDelayBackprop(Std_Backpropagation):
    """After each pattern, Δw = ηg, with g the mean over the copies of a weight (Waibel et al., 1989)."""

    title = "Time-delay backpropagation"
    snns_name = "TimeDelayBackprop"
    averages_copies = True
