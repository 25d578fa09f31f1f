"""Groups the links by the layers that they join, and recognises how each group is wired."""

from dataclasses import dataclass

import numpy as np

from nnsim.core.arrays import Array
from nnsim.network.maps import describe, kernel_rows
from nnsim.network.network import Layer, Network, Sliding


@dataclass(frozen=True, eq=False)
class Projection:
    source: int  # layer ids
    target: int
    rows: Array  # of the link table
    kind: str
    sliding: Sliding | None = None  # if its links are kernels, or it is a pooling and has none


def _grouped(keys: Array) -> dict[int, Array]:
    """The rows that have each key."""
    order = np.argsort(keys, kind="stable")
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    return dict(zip(keys[order[starts]].tolist(), np.split(order, starts[1:]), strict=False))


def members_by_layer(network: Network) -> dict[int, Array]:
    return _grouped(network.units.layer)


def find_projections(network: Network) -> list[Projection]:
    layers, members = sorted(network.layers, key=lambda layer: layer.id), members_by_layer(network)
    place = np.searchsorted([layer.id for layer in layers], network.units.layer)
    place = place.astype(np.min_scalar_type(-(len(layers) ** 2) - 1))  # short integers sort in linear time
    found = []
    for key, rows in _grouped(place[network.links.source] * len(layers) + place[network.links.target]).items():
        source, target = (layers[each] for each in divmod(key, len(layers)))
        if any((each.source, each.target) == (source.id, target.id) for each in network.slidings):
            continue
        kind = _kind(network, rows, source, len(members[source.id]), len(members[target.id]), source is target)
        found.append(Projection(source.id, target.id, rows, kind))
    return found + [Projection(a.source, a.target, kernel_rows(network, a), describe(a), a) for a in network.slidings]


def _kind(network: Network, rows: Array, source: Layer, n_sources: int, n_targets: int, is_within: bool) -> str:
    possible = n_targets * (n_sources - is_within)
    if len(rows) >= possible > 0:
        return "all to all" if is_within else "full"
    sources, targets = network.links.source[rows], network.links.target[rows]
    if np.array_equal(sources, targets):
        return "self"
    starts = np.flatnonzero(np.diff(targets, prepend=-1))
    if len(starts) == n_targets and len(rows) % n_targets == 0:
        down, across = (
            np.maximum.reduceat(each, starts) - np.minimum.reduceat(each, starts) + 1
            for each in np.divmod(network.units.cell[sources], source.width)
        )
        width, height = int(across[0]), int(down[0])
        if np.all(across == width) and np.all(down == height) and width * height * n_targets == len(rows):
            named = {
                (source.width, 1): "rows",
                (1, source.height): "columns",
                (1, 1): "one to one" if n_sources == n_targets else "one each",
            }
            return named.get((width, height), f"fields {width}×{height}")
    return f"{100 * len(rows) / max(possible, 1):.2g}%".replace("1e+02", "99")
