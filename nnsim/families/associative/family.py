"""What a Hopfield network and an auto-associator need."""

import numpy as np

from nnsim.core.arrays import Array
from nnsim.network.family import (
    FORWARD_ORDERS,
    RANDOM_ORDERS,
    SYNCHRONOUS_ORDERS,
    Family,
)
from nnsim.network.network import Network, Role


def _interlinked(network: Network, units: Array) -> str:
    if len(set(network.units.activation[units].tolist())) > 1 or network.links.site.any():
        return "needs one activation for the whole layer, and no sites"
    return "needs links within the layer" if not np.isin(network.links.source, units).any() else ""


def _hopfield(network: Network) -> str:
    if not network.n_units or np.any(network.units.role != Role.DUAL):
        return "needs dual units alone"
    return _interlinked(network, network.input_units)


def _auto_associative(network: Network) -> str:
    inputs, hidden = network.input_units, network.hidden_units
    outer = network.links.take(np.isin(network.links.source, inputs) | np.isin(network.links.target, inputs))
    is_paired = np.array_equal(outer.source, inputs) and np.array_equal(outer.target, hidden)
    if not is_paired or not len(inputs) or 2 * len(inputs) != network.n_units:
        return "needs one hidden unit for each input, and no outputs"
    return _interlinked(network, hidden)


HOPFIELD = Family(
    "Hopfield network",
    ("Serial_Order", *SYNCHRONOUS_ORDERS, *RANDOM_ORDERS),
    _hopfield,
    driver="associative.driver",
    recalls=True,
    has_update_orders=True,
    # SNNS names its update functions for feed-forward networks too.
    claims=lambda network: network.snns.update_function in FORWARD_ORDERS and Role.DUAL in network.units.role,
)
AUTO_ASSOCIATIVE = Family(
    "auto-associator", ("Auto_Synchronous",), _auto_associative, driver="associative.driver", recalls=True
)
