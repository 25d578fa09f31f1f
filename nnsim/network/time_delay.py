"""Time-delay networks. A unit that watches a later stretch of time is a *copy*: it has its *reference's* weights.

Here each copy has links of its own, which share their weights. SNNS keeps only the reference's, and a table of offsets.
"""

from dataclasses import replace

import numpy as np

from nnsim.core.arrays import Array
from nnsim.core.limits import check_network_size
from nnsim.errors import NnsimError
from nnsim.network import graph
from nnsim.network.network import Links, Network

# The columns of `units.delay`. Offsets count places in the order by layer and number.
LAYER, NUMBER, TO_REFERENCE, SHIFT, IS_DELAYED = range(5)


def _are_copies(network: Network) -> Array:
    delay = network.units.delay
    return np.asarray((delay[:, IS_DELAYED] == 1) & (delay[:, TO_REFERENCE] != 0))


def has_copies(network: Network) -> bool:
    return bool(_are_copies(network).any())


def with_copies_linked(network: Network) -> Network:
    """A `network` as SNNS stores it, with the links and the bias of each copy filled in."""
    if not has_copies(network):
        return network
    delay, is_copy = network.units.delay.astype(np.int64), _are_copies(network)
    copies, unit_at = np.flatnonzero(is_copy), np.lexsort((delay[:, NUMBER], delay[:, LAYER]))
    place_of = np.argsort(unit_at)

    def moved(units: Array, offsets: Array) -> Array:
        places = place_of[units] + offsets
        if np.any((places < 0) | (places >= len(unit_at))):
            raise NnsimError("An offset in the time delay section leads past the last unit. Correct Toff or Soff.")
        return unit_at[places]

    references = moved(copies, delay[copies, TO_REFERENCE])
    if is_copy[references].any():
        raise NnsimError("In the time delay section, a copy refers to another copy. Correct its Toff.")
    own = network.links.take(~is_copy[network.links.target])
    own = replace(own, share=np.where(np.isin(own.target, references), np.arange(1, len(own) + 1), 0).astype(np.int32))
    starts, ends = (own.target.searchsorted(references, side) for side in ("left", "right"))
    check_network_size(links=len(own) + int((ends - starts).sum()))
    copied, targets = own.take(np.arange(len(own))[graph.spans(starts, ends)]), np.repeat(copies, ends - starts)
    copied = replace(
        copied, source=moved(copied.source, delay[targets, SHIFT]).astype(np.int32), target=targets.astype(np.int32)
    )
    units = network.units.assign(copies, bias=network.biases[references])
    return replace(network, units=units, links=own.join(copied).by_target())


def as_snns_stores_it(network: Network) -> Network:
    """Without the links of the copies. If edits have made the offsets untrue, they go instead, and all links stay."""
    if not has_copies(network):
        return network
    own = network.links.take(~_are_copies(network)[network.links.target])
    stored = replace(network, links=own.assign(share=0))
    try:
        again = with_copies_linked(stored)
    except NnsimError:
        again = stored
    if _is_same(again.links, network.links) and np.array_equal(again.biases, network.biases):
        return stored
    return replace(network, units=network.units.assign(delay=0))


def _is_same(first: Links, second: Links) -> bool:
    a, b = (each.take(np.argsort(each.keys())) for each in (first, second))
    return np.array_equal(a.keys(), b.keys()) and np.array_equal(a.weight, b.weight)


def copy_groups(network: Network) -> list[Array]:
    """For each reference, the rows of it and its copies, which have one bias. Their shared links tell which."""
    if not has_copies(network):
        return []
    links, unshared = network.links, np.iinfo(np.int32).max
    least = np.full(network.n_units, unshared)
    np.minimum.at(least, links.target, np.where(links.share > 0, links.share, unshared))
    rows = np.flatnonzero((network.units.delay[:, IS_DELAYED] == 1) & (least < unshared))
    return [rows[least[rows] == number] for number in np.unique(least[rows])]
