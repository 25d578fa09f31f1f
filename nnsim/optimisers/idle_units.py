"""The clean-up after links have been removed."""

from dataclasses import replace

import numpy as np

from nnsim.network import combiners, edits
from nnsim.network.activations import OUTPUT_FUNCTIONS, SOFTMAX, Unit, parse_activation
from nnsim.network.maps import mapped_layers
from nnsim.network.network import Network, Role


def without_idle_units(network: Network) -> Network:
    """Remove hidden units that feed nothing, or whose constant output can move into the biases they feed."""
    while True:
        units, links = network.units, network.links
        free = (units.role == Role.HIDDEN) & ~units.frozen & ~np.isin(units.layer, list(mapped_layers(network)))
        idle = free & (np.bincount(links.source, minlength=len(units)) == 0)
        for unit in np.flatnonzero(free & ~idle & (np.bincount(links.target, minlength=len(units)) == 0)):
            folded = _folded(network, int(unit))
            idle[unit], network = folded is not None, folded or network
        if not idle.any():
            return network
        network = edits.remove_units(network, idle)


def _folded(network: Network, unit: int) -> Network | None:
    """With the unit's output in its targets' biases; None where that would change what they compute."""
    units, fed = network.units, network.links.take(network.links.source == unit)
    function, parameter = parse_activation(units.activation[unit])
    signs = np.array([parse_activation(name)[0].bias_sign for name in units.activation[fed.target]], np.float32)
    is_constant = function.combiner is combiners.SUM and function is not SOFTMAX and not function.remembers
    if not is_constant or units.sites[unit] or fed.site.any() or not signs.all() or units.frozen[fed.target].any():
        return None
    output = OUTPUT_FUNCTIONS[units.output[unit]](function.value(Unit(np.float32(0), units.bias[unit], k=parameter)))
    return replace(network, units=units.assign(fed.target, bias=units.bias[fed.target] + signs * fed.weight * output))
