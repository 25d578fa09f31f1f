"""Hidden units whose incoming weights are a point of the input space: map units, centres and codebook vectors."""

from dataclasses import replace

import numpy as np

from nnsim.core.arrays import Array, Floats
from nnsim.network import edits, layers, layout
from nnsim.network.network import Links, Network

_VALUES_AT_ONCE = 4_000_000


def _places(network: Network) -> tuple[Array, tuple[Array, Array]]:
    links, hidden = network.links, network.hidden_units
    rows = edits.links_between(network, network.input_units, hidden)
    return rows, (hidden.searchsorted(links.target[rows]), network.input_units.searchsorted(links.source[rows]))


def points_of(network: Network) -> Floats:
    """A row per hidden unit."""
    rows, places = _places(network)
    points = np.zeros((len(network.hidden_units), network.n_inputs), np.float32)
    points[places] = network.weights[rows]
    return points


def with_points(network: Network, points: Array) -> Network:
    """Frozen weights stay."""
    rows, places = _places(network)
    is_free = ~(network.links.frozen[rows] | network.units.frozen[network.links.target[rows]])
    return replace(network, links=network.links.assign(rows[is_free], weight=points[places][is_free]))


def unit_length(points: Array) -> Floats:
    length = np.linalg.norm(points, axis=1, keepdims=True)
    return np.asarray(points / np.where(length > 0, length, 1), np.float32)


def is_spherical(points: Array) -> bool:
    """Such points stand for directions, so a pattern is scaled to length 1 before it is compared with them."""
    return bool(np.allclose(np.linalg.norm(points, axis=1), 1, atol=1e-3))


def nearest(network: Network, inputs: Array) -> tuple[Array, Array]:
    """For each pattern, the place of its winner among the hidden units, and the squared distance to it."""
    points = points_of(network)
    inputs = unit_length(inputs) if is_spherical(points) else inputs
    middle = points.mean(axis=0)  # keeps the products small
    centred, step = points - middle, _VALUES_AT_ONCE // max(points.shape) + 1
    parts = (inputs[start : start + step] - middle for start in range(0, len(inputs) or 1, step))
    winners = np.concatenate([((centred**2).sum(axis=1) - 2 * part @ centred.T).argmin(axis=1) for part in parts])
    return winners, ((inputs - points[winners]) ** 2).sum(axis=1, dtype=np.float64)


def grown(network: Network, sources: Array, weights: Array, activation: str) -> Network:
    """With a further hidden unit for each row of `weights`, fed by `sources`. They are the last units."""
    count, first, hidden = len(weights), network.n_units, network.hidden_units
    if not count:
        return network
    network = layers.add_layer(network, count, activation=activation, bias=0)
    targets = np.repeat(first + np.arange(count), len(sources))
    network = edits.add_links(network, Links.new(np.tile(sources, count), targets, weight=weights.ravel()))
    if len(hidden):  # they join the layer that is there
        home = network.layer(int(network.units.layer[hidden[-1]]))
        members = np.append(network.members(home.id), first + np.arange(count))
        width, height = layout.grid_for(len(members))
        network = replace(
            network,
            units=network.units.assign(members, layer=home.id, cell=np.arange(len(members))),
            layers=tuple(replace(a, width=width, height=height) if a is home else a for a in network.layers[:-1]),
        )
    return network


def laid_out(network: Network) -> Network:
    """Inputs, hidden units and outputs side by side, however deep the hidden units are linked among themselves."""
    network, sizes = layout.tidied(network)
    ordered, placed, left = sorted(network.layers, key=lambda a: network.units.role[network.members(a.id)[0]]), {}, 0.0
    for layer in ordered:
        width = sizes[layer.id][0]
        placed[layer.id], left = replace(layer, x=left + width / 2, y=0), left + width + layout.COLUMN_GAP
    return layout.with_snns_positions(replace(network, layers=tuple(placed[a.id] for a in network.layers)))
