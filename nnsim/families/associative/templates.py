"""New associative networks."""

import numpy as np

from nnsim.families.associative.rules import HebbStorage, RM_delta
from nnsim.families.template import Template
from nnsim.network import edits, layers, wiring
from nnsim.network.network import Network, Role


def _hopfield(sizes: str) -> Network:
    network = layers.add_layer(Network(), sizes, Role.DUAL, "Memory", activation="Act_Perceptron")
    return edits.connect(network, "Memory", "Memory")


def _auto_associator(sizes: str) -> Network:
    network = layers.add_layer(
        layers.add_layer(Network(), sizes, Role.INPUT), sizes, name="Memory", activation="Act_RM", bias=0
    )
    network = edits.connect(network, "Input", "Memory", wiring.OneToOne())
    return edits.connect(edits.set_links(network, np.arange(network.n_links), weight=1), "Memory", "Memory")


TEMPLATES = {
    "hopfield": Template("Hopfield network", "10x10", _hopfield, HebbStorage(), 1),
    "auto": Template("Auto-associator", "5x7", _auto_associator, RM_delta(0.02, 20), 30),
}
