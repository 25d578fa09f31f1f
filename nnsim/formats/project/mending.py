"""Brings what format version 1 held up to date, such as networks that break the invariants."""

from dataclasses import replace

import numpy as np

from nnsim.core.arrays import Array, is_finite
from nnsim.engine.requirements import check_runnable
from nnsim.errors import NnsimError, counted
from nnsim.network.consistency import check_consistent, has_doubled_links
from nnsim.network.network import PLAIN_LINK, Network, Progress


def view_id(title: str) -> str:
    """The id of the view that version 1 named by this `title`. An id stays as it is."""
    return title.lower().replace(" ", "-")


def mended(network: Network) -> tuple[Network, list[str]]:
    """The network with its weights, and what had to be done to it."""
    repairs = []
    if not (is_finite(network.units.memory) and is_finite(network.links.memory)):
        network = replace(network.afresh(), progress=Progress(epochs=network.progress.epochs))
        repairs.append(
            "The learning rule's state had overflowed, and starts afresh. The weights are as they were saved."
        )
    if has_doubled_links(network):
        count, network = network.n_links, _without_doubled_links(network)
        repairs.append(f"Merged {counted(count - network.n_links, 'doubled link')}. The answers stay the same.")
    return network, repairs


def _without_doubled_links(network: Network) -> Network:
    links = network.links
    keys = np.where(links.site == PLAIN_LINK, links.keys(), -1 - np.arange(len(links)))
    _, firsts, pair_of = np.unique(keys, return_index=True, return_inverse=True)
    merged = replace(network, links=links.take(np.sort(firsts)))
    check_consistent(merged)  # before the planner relies on it
    weights = np.bincount(pair_of, links.weight * _counted_by_engine(network))
    return replace(merged, links=merged.links.assign(weight=weights[np.argsort(firsts)]))


def _counted_by_engine(network: Network) -> Array:
    """Doubled links add up in a sparse bundle. In a dense one they share a place, which the last of them takes."""
    from nnsim.engine.plan import make_plan

    try:
        if check_runnable(network).is_feed_forward:
            places, rows = make_plan(network).place_of, np.arange(network.n_links)
            return np.isin(rows, rows[::-1][np.unique(places[::-1], return_index=True)[1]])
    except NnsimError:
        pass
    return np.ones(network.n_links, bool)
