"""Questions about the wiring: depth, cycles, and which units matter to the outputs."""

from dataclasses import replace
from weakref import ref

import numpy as np

from nnsim.core.arrays import Array, Bools, Ints, freeze
from nnsim.network.maps import mapped_layers
from nnsim.network.network import Links, Network

UNREACHED = -1
_last_heights: dict[int, tuple[ref[Array], ref[Array], object, Ints]] = {}


def incoming(network: Network) -> Array:
    """Links are sorted by target: those into unit u are the rows from [u] up to [u + 1]."""
    return np.searchsorted(network.links.target, np.arange(network.n_units + 1, dtype=np.int32))


def spans(starts: Array, ends: Array) -> Array | slice:
    """An index for all of these ascending ranges; a slice where they touch, as that needs no copy."""
    counts = ends - starts
    if ends[-1] - starts[0] == counts.sum():
        return slice(starts[0], ends[-1])
    return np.asarray(np.repeat(ends - np.cumsum(counts), counts) + np.arange(counts.sum()))


def _sources_of(network: Network, starts: Array, units: Array) -> Array:
    return network.links.source[spans(starts[units], starts[units + 1])]


def _contracted(network: Network) -> tuple[Network, Array]:
    """The `network` with one unit for each layer that a window joins, and the row of the unit that stands for each."""
    stands_for, firsts = np.arange(network.n_units, dtype=np.int32), {}
    for key in mapped_layers(network):
        members = network.members(key)
        stands_for[members] = firsts[key] = members[0]
    sources, targets = ([firsts[getattr(each, end)] for each in network.slidings] for end in ("source", "target"))
    links = Links.new(
        np.append(stands_for[network.links.source], sources), np.append(stands_for[network.links.target], targets)
    )
    return replace(network, links=links.by_target(), slidings=()), stands_for


def heights(network: Network) -> Ints:
    """The longest path from each unit to one that feeds nothing; UNREACHED in and before a cycle."""
    # Many checks ask for the same wiring in turn, whatever its weights.
    links, last = network.links, _last_heights.get(id(network.links.source))
    key = network.n_units, network.slidings, id(network.units.layer) if network.slidings else 0
    if last and last[0]() is links.source and last[1]() is links.target and last[2] == key:
        return last[3]
    found = freeze(_heights(network))
    _last_heights.clear()
    _last_heights[id(links.source)] = ref(links.source), ref(links.target), key, found
    return found


def _heights(network: Network) -> Ints:
    if network.slidings:
        contracted, stands_for = _contracted(network)
        return _heights(contracted)[stands_for]
    starts = incoming(network)
    waiting = np.zeros(network.n_units, np.int32)
    np.add.at(waiting, network.links.source, np.int32(1))
    height = np.full(network.n_units, UNREACHED, np.int32)
    front, level = np.flatnonzero(waiting == 0), 0
    while len(front):
        height[front] = level
        sources = _sources_of(network, starts, front)
        np.subtract.at(waiting, sources, np.int32(1))
        front, level = np.unique(sources[waiting[sources] == 0]), level + 1
    return height


def steps_to_output(network: Network) -> Ints:
    """The shortest path from each unit to an output; UNREACHED where there is none."""
    if network.slidings:
        contracted, stands_for = _contracted(network)
        return steps_to_output(contracted)[stands_for]
    starts = incoming(network)
    steps = np.full(network.n_units, UNREACHED, np.int32)
    front, level = network.output_units, 0
    while len(front):
        steps[front] = level
        sources = _sources_of(network, starts, front)
        front, level = np.unique(sources[steps[sources] == UNREACHED]), level + 1
    return steps


def reaches_output(network: Network) -> Bools:
    return np.asarray(steps_to_output(network) != UNREACHED)


def feedback_links(network: Network) -> Array:
    """The rows of links that close a cycle: without them the network is feed-forward."""
    in_doubt = heights(network) == UNREACHED
    if not in_doubt.any():
        return np.empty(0, np.intp)
    # Order the units from the inputs to the outputs; a cycle must hold a link against that order.
    steps = steps_to_output(network)
    steps[steps == UNREACHED] = 1
    steps[network.input_units] = network.n_units
    rank = np.argsort(np.argsort(-steps, kind="stable"))
    source, target = network.links.source, network.links.target
    return np.flatnonzero(in_doubt[source] & in_doubt[target] & (rank[source] >= rank[target]))
