"""Finds the layers of a network whose file names none, from role, wiring, position and name."""

from collections import Counter
from dataclasses import replace

import numpy as np

from nnsim.core.arrays import Array, codes_of
from nnsim.network import layout
from nnsim.network.family import traits_of
from nnsim.network.network import Layer, Network, Role

_MOST_PARTS = 8
_MOST_DEPTHS = 200
_PLACEHOLDER_NAMES = {"", "noName", "unit", "in", "out", "input", "output", "hidden", "hid"}


def with_inferred_layers(network: Network) -> Network:
    units = network.units
    depth = np.unique(layout.columns(network), return_inverse=True)[1]
    if depth.max(initial=0) > _MOST_DEPTHS:
        depth = depth * _MOST_DEPTHS // depth.max()
    depth = _with_cascade_joined(network, depth)
    context = units.frozen & (units.role == Role.HIDDEN)
    kinds = depth * 16 + units.role * 2 + context
    groups = [part for kind in np.unique(kinds) for part in _parts(network, np.flatnonzero(kinds == kind))]

    names = numbered([_name(network, group) for group in groups])
    layer_of, cell_of = np.zeros((2, network.n_units), np.int32)
    layers = []
    for number, (group, name) in enumerate(zip(groups, names, strict=True), 1):
        width, height, cell_of[group] = grid_by_position(units.position[group])
        layer_of[group] = number
        layers.append(Layer(number, name, width, height))
    units = replace(units, layer=layer_of, cell=cell_of)
    return layout.arrange(replace(network, units=units, layers=tuple(layers)))


def _with_cascade_joined(network: Network, depth: Array) -> Array:
    """Hidden units that lie one to a depth, and are each fed by the inputs too, are a cascade. It is one layer."""
    hidden, links = network.hidden_units, network.links
    if len(hidden) < 2 or len(np.unique(depth[hidden])) < len(hidden):
        return depth
    if not np.isin(hidden, links.target[network.units.role[links.source] == Role.INPUT]).all():
        return depth
    return np.where(network.units.role == Role.HIDDEN, depth[hidden].min(), depth)


def _parts(network: Network, group: Array) -> list[Array]:
    """Split hidden units of one depth into parallel layers, where names or wide gaps set them apart."""
    if network.units.role[group[0]] != Role.HIDDEN:
        return [group]
    x, y, _ = network.units.position[group].T
    for labels in (codes_of(network.units.name[group])[1], _clusters(x), _clusters(y)):
        sizes = np.bincount(labels)
        if 1 < len(sizes) <= _MOST_PARTS and sizes.min() > 1:
            return [group[labels == label] for label in range(len(sizes))]
    return [group]


def _clusters(coordinates: Array) -> Array:
    places, place_of = np.unique(coordinates, return_inverse=True)
    gaps = np.diff(places, prepend=places[0])
    usual = gaps[1:].min(initial=np.iinfo(np.int32).max)
    return np.asarray(np.cumsum(gaps > 2 * int(usual))[place_of])


def grid_by_position(positions: Array) -> tuple[int, int, Array]:
    """Width, height and each unit's cell: the file's own grid where that makes a picture."""
    count = len(positions)
    xs, column = np.unique(positions[:, 0], return_inverse=True)
    ys, row = np.unique(positions[:, 1], return_inverse=True)
    cells = row * len(xs) + column
    is_picture = min(len(xs), len(ys)) > 1 and count > 5 and len(xs) * len(ys) <= 1.5 * count
    if is_picture and len(np.unique(cells)) == count:
        return len(xs), len(ys), cells
    return *layout.grid_for(count), np.arange(count)


def _name(network: Network, group: Array) -> str:
    units, first = network.units, group[0]
    shared = set(units.name[group].tolist())
    if units.role[first] == Role.HIDDEN and len(group) > 1 and len(shared) == 1 and not shared & _PLACEHOLDER_NAMES:
        return str(units.name[first])
    if units.role[first] == Role.HIDDEN and units.frozen[first]:
        return "Context" if traits_of(network).has_contexts else "Frozen"
    return Role(units.role[first]).name.title()


def numbered(names: list[str]) -> list[str]:
    """The `names`, with a number after each that comes more than once."""
    total, seen = Counter(names), Counter[str]()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(f"{name} {seen[name]}" if total[name] > 1 else name)
    return distinct
