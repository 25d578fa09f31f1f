"""What a bidirectional associative memory needs."""

import numpy as np

from nnsim.network.family import Family, separate_ends
from nnsim.network.network import Network


def _bidirectional(network: Network) -> str:
    if unmet_need := separate_ends(network):
        return unmet_need
    links, hidden = network.links, network.hidden_units
    outer = links.take(np.isin(links.source, network.input_units))
    is_paired = np.array_equal(outer.source, network.input_units) and np.array_equal(outer.target, hidden)
    if not is_paired or not np.isin(links.source, network.output_units).any():
        return "needs one hidden unit for each input, linked with the outputs both ways"
    return ""


BAM = Family(
    "bidirectional associative memory",
    ("BAM_Order",),
    _bidirectional,
    driver="bidirectional.driver",
    mirrors_inputs=True,
)
