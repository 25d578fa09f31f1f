"""Where the units of a Kohonen map lie on it, and how well it keeps neighbouring patterns together."""

import numpy as np

from nnsim.core.arrays import Array
from nnsim.errors import NnsimError
from nnsim.network import prototypes
from nnsim.network.family import traits_of
from nnsim.network.network import Network
from nnsim.patterns.patterns import Patterns

HEXAGONAL = (1.0,)  # the update parameters of a map with that grid
ROW_HEIGHT = np.sqrt(3) / 2  # of a hexagonal grid, whose neighbours are then all 1 apart
_VALUES_AT_ONCE = 4_000_000


def is_hexagonal(network: Network) -> bool:
    return traits_of(network).is_map and network.snns.update_parameters == HEXAGONAL


def places_on_map(network: Network, width: int = 0) -> tuple[Array, Array]:
    """Each hidden unit's place down and across. The `width` is by default that of their layer."""
    hidden = network.hidden_units
    layers = network.units.layer[hidden]
    cells: Array = np.arange(len(hidden))
    if not width and len(hidden) and np.all(layers == layers[0]):
        cells, width = network.units.cell[hidden], network.layer(int(layers[0])).width
    down, across = np.divmod(cells, width or 1)
    return (down * ROW_HEIGHT, across + down % 2 / 2) if is_hexagonal(network) else (down, across)


def topographic_error(network: Network, patterns: Patterns) -> float:
    """The share of the `patterns` whose nearest and second nearest unit of a map do not touch (Kiviluoto, 1996).

    On a square `network`, units also touch at their corners.
    """
    from scipy.spatial.distance import cdist

    if not traits_of(network).is_map or len(network.hidden_units) < 2 or patterns.n_inputs != network.n_inputs:
        raise NnsimError("The topographic error needs a Kohonen map, and patterns that fit it.")
    points, (down, across) = prototypes.points_of(network), places_on_map(network)
    inputs = prototypes.unit_length(patterns.inputs) if prototypes.is_spherical(points) else patterns.inputs
    parts = np.array_split(inputs, len(inputs) * len(points) // _VALUES_AT_ONCE + 1)
    first, second = np.vstack([np.argpartition(cdist(part, points, "sqeuclidean"), 1)[:, :2] for part in parts]).T
    return float(np.mean(np.hypot(down[first] - down[second], across[first] - across[second]) > 1.5))
