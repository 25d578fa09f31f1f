"""Merges the members of the automatic fit into one ordinary network."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nnsim.autofit.members import BENDS, RAMPS, SOFTMAX
from nnsim.core.arrays import Array
from nnsim.network import edits, layers, layout
from nnsim.network.network import LINEAR, LOGISTIC, Links, Network, Role

GROWTH = "Growth"


class Growth(NamedTuple):
    """A quantity is `floor` + `height` × the logistic of a sum. Far below the height, that grows by factors."""

    floor: float
    height: float


class Ensemble(NamedTuple):
    """For one target. Its output sums are those of the members times their shares, plus the biases."""

    members: list[tuple[Network, float]]
    biases: Array
    growth: Growth | None = None  # if so, the members have two outputs, whose difference is that sum
    is_calibrated: bool = True

    @property
    def projection(self) -> Array:
        """From the members' output sums to the merged network's. Classes' sums are centred on 0."""
        if self.growth:
            return np.array([[1.0], [-1.0]])
        count = len(self.biases)
        return np.asarray(np.eye(count) - 1 / count if count > 1 else np.eye(1))


def merged(n_inputs: int, ensembles: Sequence[Ensemble]) -> Network:
    """Its outputs are those of each ensemble in turn. Hidden layers of one name stand side by side."""
    widths = [each.projection.shape[1] for each in ensembles]
    network = layers.add_layer(layers.add_layer(Network(), n_inputs, Role.INPUT), sum(widths), Role.OUTPUT)
    outputs, links = np.split(network.output_units, np.cumsum(widths)[:-1]), list[Links]()
    network, row_of = _with_hidden_units(network, [member for each in ensembles for member, _ in each.members])
    if n_growing := sum(each.growth is not None for each in ensembles):
        network = layers.add_layer(network, n_growing, name=GROWTH, activation=LOGISTIC)
    growing = iter(network.members(GROWTH) if n_growing else ())
    for ensemble, own in zip(ensembles, outputs, strict=True):
        network, summing = edits.set_units(network, own, activation=SOFTMAX if len(own) > 1 else LINEAR), own
        if ensemble.growth:
            summing = np.array([next(growing)])
            links.append(Links.new(summing, own, weight=ensemble.growth.height))
            network = edits.set_units(network, own, bias=ensemble.growth.floor)
        # What each unit of the merged network adds to the sums.
        weights, biases = np.zeros((network.n_units, len(ensemble.biases))), ensemble.biases
        feeds = np.zeros(network.n_units, bool)
        for member, share in ensemble.members:
            rows, is_last = row_of.pop(0), np.isin(member.links.target, member.output_units)
            last, inner = member.links.take(is_last), member.links.take(~is_last & (member.weights != 0))
            links.append(Links.new(rows[inner.source], rows[inner.target], weight=inner.weight))
            np.add.at(weights, (rows[last.source], member.output_units.searchsorted(last.target)), share * last.weight)
            feeds[rows[last.source]], biases = True, biases + share * member.biases[member.output_units]
        sources = np.flatnonzero(feeds)
        projected = (weights[sources] @ ensemble.projection).T.ravel()
        links.append(Links.new(np.tile(sources, len(summing)), np.repeat(summing, len(sources)), weight=projected))
        network = edits.set_units(network, summing, bias=biases @ ensemble.projection)
    joined = Links.concatenate(links)
    _, firsts = np.unique(joined.keys(), return_index=True)  # shared ramps are linked once
    return _laid_out(replace(network, links=joined.take(firsts).by_target()))


def _with_hidden_units(network: Network, members: list[Network]) -> tuple[Network, list[Array]]:
    """Also gives, for each member, the rows that its inputs and hidden units have now."""
    row_of = [np.arange(each.n_units, dtype=np.int32) for each in members]
    owners: dict[str, list[tuple[Network, Array, Array]]] = defaultdict(list)
    for member, rows in zip(members, row_of, strict=True):
        for layer in member.layers:
            if member.units.role[(units := member.members(layer.id))[0]] == Role.HIDDEN:
                owners[layer.name].append((member, units, rows))
    # With the wide layers first, each member's units fill whole vectors, and the engine takes them as one block.
    for name, parts in sorted(owners.items(), key=lambda pair: (pair[0] != RAMPS, not pair[0].startswith("Hidden"))):
        start, biases, known = network.n_units, list[Array](), dict[bytes, Array]()
        for member, units, rows in parts:
            into = member.links.take(np.isin(member.links.target, units)) if name == RAMPS else None
            key = (
                into.source.tobytes() + into.weight.tobytes() + member.biases[units].tobytes()
                if into
                else bytes(len(biases))
            )
            if key not in known:  # members with the same ramps share them
                known[key], start = start + np.arange(len(units)), start + len(units)
                biases.append(member.biases[units])
            rows[units] = known[key]
        model, all_biases = parts[0][0].units.take(parts[0][1][:1]), np.concatenate(biases)
        functions = {"activation": model.activation[0], "output": model.output[0], "frozen": name == RAMPS}
        network = layers.add_layer(network, _upright(len(all_biases)), name=name, bias=all_biases, **functions)
    return network, row_of


def _upright(count: int) -> tuple[int, int]:
    width = max(w for w in range(1, max(math.isqrt(count // 2), 10) + 1) if count % w == 0)
    return width, count // width


def _laid_out(network: Network) -> Network:
    """The deep layers in a line, and the bends above the first of them."""
    chain = sorted((a for a in network.layers if a.name != BENDS), key=lambda layer: (layer.name == "Output", layer.id))
    placed = {
        a.id: replace(a, x=number * (400.0 if len(chain) > 2 else 800.0), y=0.0) for number, a in enumerate(chain)
    }
    top = max(layout.size(a)[1] for a in chain[1:]) / 2 + layout.ROW_GAP
    others = (placed.get(a.id) or replace(a, x=400.0, y=-top - layout.size(a)[1] / 2) for a in network.layers)
    return layout.with_snns_positions(replace(network, layers=tuple(others)))
