"""Whole networks from a line such as `4-2-4`."""

import itertools
import re

from nnsim.errors import NnsimError
from nnsim.model import edits, layers, layout
from nnsim.model.limits import check_network_size
from nnsim.model.network import LOGISTIC, Network, Role


def split_sizes(sizes: str) -> list[str]:
    return re.split(r"\s*[-–−]\s*", sizes.strip())


def build(
    sizes: str,
    seed: int | None = None,
    *,
    activation: str = LOGISTIC,
    output_activation: str | None = None,
    shortcuts: bool = False,
) -> Network:
    """A fully linked, initialised network. Each size is a count or a grid, as in `5x7-10-26`."""
    shapes = split_sizes(sizes)
    if len(shapes) < 2:
        raise NnsimError(f"'{sizes}' is not a network. Give at least the inputs and the outputs, as in 4-2-4.")
    counts = [layers.shape_of(shape)[2] for shape in shapes]
    check_network_size(sum(counts), sum(a * b for a, b in itertools.pairwise(counts)))

    network = layers.add_layer(Network(name="-".join(shapes)), shapes[0], Role.INPUT)
    for number, shape in enumerate(shapes[1:-1], 1):
        name = f"Hidden {number}" if len(shapes) > 3 else "Hidden"
        network = layers.add_layer(network, shape, name=name, activation=activation)
    network = layers.add_layer(network, shapes[-1], Role.OUTPUT, activation=output_activation or activation)
    for source, target in itertools.pairwise(network.layers):
        network = edits.connect(network, source.id, target.id)
    if shortcuts:
        network = edits.add_shortcuts(network)
    return edits.initialise(layout.arrange(network), seed)
