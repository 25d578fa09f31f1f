"""Whole networks from a line such as `4-2-4`."""

import itertools
import re

import numpy as np

from nnsim.core.limits import check_network_size
from nnsim.errors import NnsimError
from nnsim.network import edits, layers, layout
from nnsim.network.network import LOGISTIC, Layer, Links, Network, Role, Units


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
    """A fully linked network with layers of these `sizes`, each a count or a grid, as in `5x7-10-26`.

    `seed` draws the weights. The units have this `activation`, unless the outputs get an `output_activation`. With
    `shortcuts`, links also go past layers.
    """
    shapes = split_sizes(sizes)
    if len(shapes) < 2:
        raise NnsimError(f"'{sizes}' is not a network. Give at least the inputs and the outputs, as in 4-2-4.")
    grids = [layers.shape_of(shape) for shape in shapes]
    counts = [count for _, _, count in grids]
    check_network_size(sum(counts), sum(a * b for a, b in itertools.pairwise(counts)))
    hidden = ["Hidden"] if len(shapes) == 3 else [f"Hidden {number}" for number in range(1, len(shapes) - 1)]
    names, roles = ["Input", *hidden, "Output"], [Role.INPUT, *[Role.HIDDEN] * len(hidden), Role.OUTPUT]

    # All units and all links are made at once, as each edit would copy what is there already.
    rows = np.split(np.arange(sum(counts), dtype=np.int32), np.cumsum(counts)[:-1])
    units = Units.new(
        sum(counts),
        role=np.repeat(roles, counts),
        layer=np.repeat(np.arange(1, len(shapes) + 1), counts),
        cell=np.concatenate([np.arange(count) for count in counts]),
    )
    links = Links.new(
        np.concatenate([np.tile(source, len(target)) for source, target in itertools.pairwise(rows)]),
        np.concatenate([np.repeat(target, len(source)) for source, target in itertools.pairwise(rows)]),
    )
    grouped = tuple(Layer(k + 1, names[k], width, height) for k, (width, height, _) in enumerate(grids))
    network = Network(units, links, grouped, "-".join(shapes))
    network = edits.set_units(network, network.hidden_units, activation=activation)
    network = edits.set_units(network, network.output_units, activation=output_activation or activation)
    if shortcuts:
        network = edits.add_shortcuts(network)
    return edits.initialise(layout.with_snns_positions(layout.arrange(network)), seed)
