"""The invariants of a network, checked on one that comes from outside. The kernels trust them."""

from collections.abc import Callable

import numpy as np

from nnsim.core.arrays import Array, is_finite
from nnsim.core.limits import MAX_UNITS
from nnsim.errors import NnsimError
from nnsim.network.maps import check_slidings
from nnsim.network.network import PLAIN_LINK, Network, Role


def _are_distinct(numbers: Array) -> bool:
    """By sorting, as `np.unique` takes twenty times as long. Most are in order already."""
    if np.all(numbers[1:] > numbers[:-1]):
        return True
    ordered = np.sort(numbers)
    return bool(np.all(ordered[1:] > ordered[:-1]))


def has_doubled_links(network: Network) -> bool:
    keys = network.links.keys()
    return not _are_distinct(keys[network.links.site == PLAIN_LINK] if network.links.site.any() else keys)


def _layers_fit(network: Network) -> bool:
    cells = {layer.id: layer.n_cells for layer in network.layers}
    ids, layer_of = np.unique(network.units.layer, return_inverse=True)
    if len(cells) != len(network.layers) or set(ids.tolist()) != cells.keys():
        return False
    if not all(min(a.width, a.height, a.maps) > 0 and cells[a.id] <= 2 * MAX_UNITS for a in network.layers):
        return False
    room = np.array([cells[each] for each in ids.tolist()], np.int64)[layer_of]
    return bool(np.all((network.units.cell >= 0) & (network.units.cell < room)))


def check_consistent(network: Network) -> None:
    units, links, count = network.units, network.links, network.n_units
    numbers = (
        units.bias,
        units.initial,
        units.offset,
        units.memory,
        links.weight,
        links.memory,
        np.array([(a.x, a.y) for a in network.layers]),
    )
    rules: dict[str, Callable[[], object]] = {
        "a number is not finite": lambda: all(map(is_finite, numbers)),
        "its count of epochs is impossible": lambda: all(
            0 <= done < 2**62 for done in (network.progress.epochs, network.progress.updates)
        ),
        "a link ends at a missing unit": lambda: all(
            ends.min(initial=0) >= 0 and ends.max(initial=-1) < count for ends in (links.source, links.target)
        ),
        "the links are out of order": lambda: np.all(links.target[1:] >= links.target[:-1]),
        "a link ends at a missing site": lambda: links.site.max(initial=0) <= len(network.snns.sites),
        "a link is listed twice": lambda: not has_doubled_links(network),
        "a unit has no known role": lambda: units.role.max(initial=0) <= max(Role),
        "a unit has no known type": lambda: (
            set(units.type_name.tolist()) <= {"", *(t.name for t in network.snns.types)}
        ),
        "a unit's dropout is no share": lambda: np.all((units.dropout >= 0) & (units.dropout < 1)),
        "two units share an id": lambda: _are_distinct(units.id),
        "the layers do not fit the units": lambda: _layers_fit(network),
    }
    for fault, holds in rules.items():
        if not holds():
            raise NnsimError(f"The network is damaged: {fault}. Use an earlier copy.")
    check_slidings(network)
