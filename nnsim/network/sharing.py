"""Links with the same number in `links.share` have one weight between them. 0 is none."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nnsim.core.arrays import Array, is_filled
from nnsim.errors import NnsimError
from nnsim.network import maps
from nnsim.network.network import Network
from nnsim.network.time_delay import copy_groups


def has_shared_weights(network: Network) -> bool:
    share = network.links.share
    return bool(share[:1].any() if is_filled(share) else share.any())


def shared_groups(network: Network) -> tuple[Array, Array]:
    """The rows of the links that share a weight, group after group, and where each group starts among them."""
    rows = np.flatnonzero(network.links.share)
    rows = rows[np.argsort(network.links.share[rows], kind="stable")]
    return rows, np.unique(network.links.share[rows], return_index=True)[1]


def bias_groups(network: Network) -> list[Array]:
    """The rows of the units that have one bias: those of a convolution's map, or a time-delay unit and its copies."""
    return [*maps.bias_groups(network), *(copy_groups(network) if has_shared_weights(network) else ())]


def tied(network: Network, leaders: Array | None = None) -> Network:
    """Each link gets the weight, the state and the freezing of its group's first link, or of one of the `leaders`.

    Units that have one bias get that of the first.
    """
    if groups := bias_groups(network):
        rows, firsts = np.concatenate(groups), np.concatenate([np.full(len(each), each[0]) for each in groups])
        if not np.array_equal(network.biases[rows], network.biases[firsts]):
            network = replace(network, units=network.units.assign(rows, bias=network.biases[firsts]))
    if not has_shared_weights(network):
        return network
    links, (rows, starts) = network.links, shared_groups(network)
    numbers, leader = links.share[rows[starts]], rows[starts]
    if leaders is not None:
        leaders = leaders[links.share[leaders] != 0]
        leader[numbers.searchsorted(links.share[leaders])] = leaders
    origin = leader[numbers.searchsorted(links.share[rows])]
    same = {name: getattr(links, name)[origin] for name in ("weight", "frozen", "memory")}
    return replace(network, links=links.assign(rows, **same))


def share_weights(network: Network, groups: Sequence[Sequence[int]] | Array) -> Network:
    """The `network` with one weight for each of these `groups` of link rows. It starts as that of the group's first.

    Its gradient is the sum of its links', and a rule keeps one state for it.
    """
    rows = np.concatenate([np.empty(0, np.intp), *(np.asarray(group) for group in groups if len(group))])
    if rows.dtype.kind not in "iu" or np.any((rows < 0) | (rows >= network.n_links)):
        raise NnsimError(f"A group must hold rows of links, from 0 to {network.n_links - 1}.")
    if len(np.unique(rows)) < len(rows):
        raise NnsimError("A link can be in one group only. Join the groups that have it.")
    sizes = np.array([len(group) for group in groups if len(group)], np.intp)
    numbers = np.repeat(network.links.share.max(initial=0) + 1 + np.arange(len(sizes)), sizes)
    return tied(replace(network, links=network.links.assign(rows, share=numbers)), rows[np.cumsum(sizes) - sizes])
