"""New bidirectional associative memories."""

import numpy as np

from nnsim.families.bidirectional.rules import BAMStorage
from nnsim.families.template import Template
from nnsim.network import edits, layers, wiring
from nnsim.network.build import split_sizes
from nnsim.network.network import Network, Role


def _bam(sizes: str) -> Network:
    left, right = split_sizes(sizes)
    network = layers.add_layer(Network(), left, Role.INPUT)
    network = layers.add_layer(network, left, name="X", activation="Act_BAM", bias=0)
    network = layers.add_layer(network, right, Role.OUTPUT, "Y", activation="Act_BAM", bias=0)
    network = edits.connect(network, "Input", "X", wiring.OneToOne())
    network = edits.set_links(network, np.arange(network.n_links), weight=1)
    return edits.connect(edits.connect(network, "X", "Y"), "Y", "X")


TEMPLATES = {"bam": Template("Bidirectional associative memory", "5x7-5x7", _bam, BAMStorage(), 1)}
