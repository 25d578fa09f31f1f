"""The invariants of a network, checked on one that comes from outside. The kernels trust them."""

from collections.abc import Callable

import numpy as np

from nnsim.errors import NnsimError
from nnsim.model.limits import MAX_UNITS
from nnsim.model.network import Network, Role


def check_consistent(network: Network) -> None:
    units, links, count = network.units, network.links, network.n_units
    layers = {layer.id: layer for layer in network.layers}
    numbers = (
        units.bias,
        units.initial,
        units.memory,
        links.weight,
        links.memory,
        [(a.x, a.y) for a in network.layers],
    )
    rules: dict[str, Callable[[], object]] = {
        "a number is not finite": lambda: all(np.isfinite(column).all() for column in numbers),
        "its count of epochs is impossible": lambda: all(
            0 <= done < 2**62 for done in (network.progress.epochs, network.progress.updates)
        ),
        "a link ends at a missing unit": lambda: all(
            ((e >= 0) & (e < count)).all() for e in (links.source, links.target)
        ),
        "the links are out of order": lambda: (np.diff(links.target) >= 0).all(),
        "a link ends at a missing site": lambda: links.site.max(initial=0) <= len(network.snns.sites),
        "a link is listed twice": lambda: len(np.unique(links.keys()[links.site == 0])) == np.sum(links.site == 0),
        "a unit has no known role": lambda: units.role.max(initial=0) <= max(Role),
        "a unit has no known type": lambda: (
            set(units.type_name.tolist()) <= {"", *(t.name for t in network.snns.types)}
        ),
        "two units share an id": lambda: len(np.unique(units.id)) == count,
        "the layers do not fit the units": lambda: (
            len(layers) == len(network.layers)
            and set(np.unique(units.layer).tolist()) == layers.keys()
            and units.cell.min(initial=0) >= 0
            and all(
                min(a.width, a.height) > 0
                and units.cell[units.layer == a.id].max() < a.width * a.height <= 2 * MAX_UNITS
                for a in network.layers
            )
        ),
    }
    for fault, holds in rules.items():
        if not holds():
            raise NnsimError(f"The network is damaged: {fault}. Use an earlier copy.")
