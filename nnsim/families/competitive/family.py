"""What a Kohonen map, a counterpropagation network and a vector quantiser need."""

import numpy as np

from nnsim.network import prototypes
from nnsim.network.family import (
    Family,
    prototype_layer,
    separate_ends,
)
from nnsim.network.network import Network
from nnsim.patterns.patterns import Patterns


def _map(network: Network) -> str:
    if network.n_outputs or not len(network.hidden_units):
        return "needs a hidden layer and no outputs"
    return prototype_layer(network)


def _fully_layered(network: Network) -> str:
    n_hidden, n_from_inputs = len(network.hidden_units), np.isin(network.links.source, network.input_units).sum()
    is_full = n_from_inputs == network.n_inputs * n_hidden == network.n_links - n_hidden * network.n_outputs
    return (
        separate_ends(network)
        or prototype_layer(network)
        or ("needs fully linked layers without shortcuts" if not is_full else "")
    )


def _counterpropagation(network: Network) -> str:
    return _fully_layered(network) or ("needs a hidden layer" if not len(network.hidden_units) else "")


def _vector_quantiser(network: Network) -> str:
    return ("needs a single output, for the class number" if network.n_outputs != 1 else "") or _fully_layered(network)


def quantisation_error(network: Network, patterns: Patterns) -> float:
    return float(prototypes.nearest(network, patterns.inputs)[1].sum())


MAP = Family("Kohonen map", ("Kohonen_Order",), _map, is_unsupervised=True, error=quantisation_error, is_map=True)
COUNTERPROPAGATION = Family(
    "counterpropagation network", ("CounterPropagation",), _counterpropagation, driver="competitive.driver"
)
VECTOR_QUANTISER = Family(
    "vector quantiser", ("Dynamic_LVQ",), _vector_quantiser, driver="competitive.driver", answers_class_number=True
)
