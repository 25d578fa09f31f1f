"""Edits to units and links. Each returns a new network and keeps every weight that survives it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nnsim.core.arrays import Array, Floats
from nnsim.core.limits import check_network_size
from nnsim.errors import NnsimError
from nnsim.network import layout, maps
from nnsim.network.family import traits_of
from nnsim.network.network import PLAIN_LINK, Links, Network, Role
from nnsim.network.sharing import bias_groups, has_shared_weights, tied
from nnsim.network.wiring import Full, Grid, Wiring

Group = str | int | Sequence[int] | Array  # a layer's name or id, or rows of the unit table

FROZEN_MEANS_CONTEXT = (
    "In a Jordan or Elman network a frozen hidden unit is a context unit. Freeze its incoming links instead."
)


def rows_of(network: Network, group: Group) -> Array:
    if isinstance(group, str | int | np.integer):
        return network.members(group)
    return _checked_rows(group, network.n_units, "unit")


def _checked_rows(rows: Any, count: int, noun: str) -> Array:
    rows = np.asarray(rows)
    if rows.dtype == bool and rows.shape == (count,):
        return np.flatnonzero(rows)
    if rows.size and (rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= count):
        raise NnsimError(f"There is no such {noun}: the rows run from 0 to {count - 1}.")
    return np.asarray(rows.astype(np.intp).ravel())


def grid_of(network: Network, group: Group) -> Grid:
    """Units of one layer keep their shape; units of several layers stand in a column."""
    rows = rows_of(network, group).astype(np.int32)
    # A unit that is named twice would get each of its links twice.
    rows = rows[np.sort(np.unique(rows, return_index=True)[1])]
    if len(rows) == 0:
        raise NnsimError("There are no units to link. Choose a layer or some units.")
    layers = network.units.layer[rows]
    if np.any(layers != layers[0]):
        return Grid(rows, np.arange(len(rows)), 1, len(rows))
    row, column = np.divmod(network.units.cell[rows], network.layer(int(layers[0])).width)
    row, column = row - row.min(), column - column.min()
    width = int(column.max()) + 1
    return Grid(rows, row * width + column, width, int(row.max()) + 1)


def starting_weights(targets: Array, rng: np.random.Generator) -> Floats:
    """Small random weights for links into `targets`: within ±1.

    A unit with many links gets less, so as not to saturate. So does one with very few: XOR on 2-2-1 ends in a
    local minimum a quarter of the time from ±1, and hardly ever from ±0.3.
    """
    fan_in = np.zeros(int(targets.max(initial=0)) + 1, np.float32)
    np.add.at(fan_in, targets, np.float32(1))
    weights = rng.random(len(targets), np.float32)
    weights -= 0.5
    weights *= (2 * np.minimum(np.clip(0.15 * fan_in, 0.3, 1), 3 / np.sqrt(np.maximum(fan_in, 1))))[targets]
    return weights


def starting_biases(count: int, rng: np.random.Generator) -> Floats:
    return rng.uniform(-0.3, 0.3, count).astype(np.float32)


def initialise(network: Network, seed: int | None = None, spread: float | None = None) -> Network:
    """The `network` with new weights and biases from `seed`, within ±`spread` if given. Frozen ones stay."""
    rng = np.random.default_rng(seed)
    units, links = network.units, network.links
    _check_finite("spread", spread or 0)
    if spread is None:
        weights = starting_weights(links.target, rng)
        biases = starting_biases(len(units), rng)
    else:
        weights, biases = (rng.uniform(-spread, spread, len(table)).astype(np.float32) for table in (links, units))
    np.copyto(weights, links.weight, where=~network.free_links)
    learns = ~units.frozen & ((units.role == Role.HIDDEN) | (units.role == Role.OUTPUT))
    units = units.assign(learns, bias=biases[learns])
    return tied(replace(network, units=units, links=replace(links, weight=weights)).afresh())


def with_weights_of(network: Network, other: Network) -> Network:
    """Take over the biases and weights of the units and links that `other` has too."""
    units, links = network.units, network.links
    if units.id is other.units.id and links.source is other.links.source:
        units, links = replace(units, bias=other.biases), replace(links, weight=other.weights)
    else:
        _, mine, theirs = np.intersect1d(units.id, other.units.id, assume_unique=True, return_indices=True)
        units = units.assign(mine, bias=other.biases[theirs])
        _, mine, theirs = np.intersect1d(network.link_ids, other.link_ids, return_indices=True)
        links = links.assign(mine, weight=other.weights[theirs])
    return tied(replace(network, units=units, links=links).afresh())


def new_links(network: Network, source: Group, target: Group, wiring: Wiring) -> Links:
    """The links that `connect` would add: those of the wiring that are not there yet."""
    links = Links.new(*wiring.pairs(grid_of(network, source), grid_of(network, target)))
    is_target = np.zeros(network.n_units, bool)
    is_target[links.target] = True
    present = network.links.take(is_target[network.links.target])
    return links.take(~np.isin(links.keys(), present.keys())) if len(present) else links


def connect(
    network: Network, source: Group, target: Group, wiring: Wiring | None = None, seed: int | None = None
) -> Network:
    """The `network` with links from `source` to `target`, each a layer or some units.

    The `wiring` is full by default, and `seed` draws the small weights.
    """
    links = new_links(network, source, target, wiring or Full())
    weights = starting_weights(links.target, np.random.default_rng(seed))
    return add_links(network, replace(links, weight=weights))


def surplus_links(network: Network, source: Group, target: Group, wiring: Wiring) -> Array:
    """The rows of the links from `source` to `target` that are not part of this `wiring`."""
    rows = links_between(network, source, target)
    if not len(rows):
        return rows
    wanted = Links.new(*wiring.pairs(grid_of(network, source), grid_of(network, target)))
    return np.asarray(rows[~np.isin(network.links.take(rows).keys(), wanted.keys())])


def reconnect(network: Network, source: Group, target: Group, wiring: Wiring, seed: int | None = None) -> Network:
    """Like `connect`, but the `wiring` replaces the links that are there. Those that it has too keep their weights."""
    if is_sliding(network, source, target):
        network = disconnect(network, source, target)
    return connect(remove_links(network, surplus_links(network, source, target, wiring)), source, target, wiring, seed)


def is_sliding(network: Network, source: Group, target: Group) -> bool:
    """Whether a convolution or pooling leads from some of the units of `source` to some of `target`."""
    sources, targets = (network.units.layer[rows_of(network, end)] for end in (source, target))
    return any(each.source in sources and each.target in targets for each in network.slidings)


def set_linked(network: Network, sources: Array, targets: Array, is_linked: bool, seed: int | None = None) -> Network:
    """The `network` with or without a link from each of the `sources` to the unit at its place among the `targets`."""
    links = Links.new(sources, targets)
    if not is_linked:
        return remove_links(network, np.isin(network.links.keys(), links.keys()))
    keys, firsts = np.unique(links.keys(), return_index=True)
    links = links.take(firsts[~np.isin(keys, network.links.keys())])
    weights = starting_weights(np.append(links.target, network.links.target), np.random.default_rng(seed))
    return add_links(network, replace(links, weight=weights[: len(links)]))


def add_links(network: Network, links: Links) -> Network:
    check_network_size(links=network.n_links + len(links))
    if network.snns.sites:
        # A unit with sites takes links only at a site: its first.
        numbers = {name: number for number, (name, _) in enumerate(network.snns.sites, 1)}
        first = np.array([numbers.get(sites.split(",")[0], PLAIN_LINK) for sites in network.units.sites])
        links = links.assign(links.site == PLAIN_LINK, site=first[links.target[links.site == PLAIN_LINK]])
    network = replace(network, links=network.links.join(links).by_target())
    maps.check_slidings(network)
    return network


def add_shortcuts(network: Network, seed: int | None = None) -> Network:
    """The `network` with each layer linked to all that lie two or more steps further on. `seed` draws the weights."""
    column = np.unique(layout.columns(network), return_inverse=True)[1]
    rng = np.random.default_rng(seed)
    for later in range(2, int(column.max(initial=0)) + 1):
        sources, targets = np.flatnonzero(column < later - 1), np.flatnonzero(column == later)
        network = connect(network, sources, targets, seed=int(rng.integers(2**31)))
    return network


def links_between(network: Network, source: Group, target: Group) -> Array:
    """The rows of a `network`'s links from `source` to `target`, each a layer or some units."""
    is_source, is_target = np.zeros((2, network.n_units), bool)
    is_source[rows_of(network, source)] = is_target[rows_of(network, target)] = True
    return np.flatnonzero(is_source[network.links.source] & is_target[network.links.target])


def remove_links(network: Network, rows: Sequence[int] | Array) -> Network:
    """The `network` without the links in these `rows`."""
    keep = np.ones(network.n_links, bool)
    keep[_checked_rows(rows, network.n_links, "link")] = False
    network = replace(network, links=network.links.take(keep))
    kept = (each for each in network.slidings if not each.has_kernels or len(maps.kernel_rows(network, each)))
    return replace(network, slidings=tuple(kept))


def disconnect(network: Network, source: Group, target: Group) -> Network:
    """The `network` without links, convolution or pooling from `source` to `target`, each a layer or some units."""
    sources, targets = (set(np.unique(network.units.layer[rows_of(network, end)]).tolist()) for end in (source, target))
    slidings = tuple(each for each in network.slidings if not (each.source in sources and each.target in targets))
    return replace(remove_links(network, links_between(network, source, target)), slidings=slidings)


def keep_units(network: Network, rows: Array) -> Network:
    """Only these units, in this order, with the links among them and the layers that hold them."""
    new_row = np.full(network.n_units, -1, np.int32)
    new_row[rows] = np.arange(len(rows))
    links = replace(network.links, source=new_row[network.links.source], target=new_row[network.links.target])
    units = network.units.take(rows)
    used = set(np.unique(units.layer).tolist())
    slidings = tuple(each for each in network.slidings if {each.source, each.target} <= used)
    for layer in (network.layer(key) for each in slidings for key in (each.source, each.target)):
        if np.count_nonzero(units.layer == layer.id) < layer.n_cells:
            raise NnsimError(
                f"The layer '{layer.name}' has a convolution or pooling, and must stay whole. Resize it instead."
            )
    # Without its window a kernel means nothing.
    for each in set(network.slidings) - set(slidings):
        links = links.assign(maps.kernel_rows(network, each), source=-1)
    return replace(
        network,
        units=units,
        links=links.take((links.source >= 0) & (links.target >= 0)).by_target(),
        layers=tuple(layer for layer in network.layers if layer.id in used),
        slidings=slidings,
    )


def remove_units(network: Network, group: Group) -> Network:
    """The `network` without a `group` of units, and without their links."""
    return closed_up(keep_units(network, np.setdiff1d(np.arange(network.n_units), rows_of(network, group))))


def closed_up(network: Network) -> Network:
    """The `network` without holes in its columns. A picture keeps its holes."""
    for layer in network.layers:
        members = network.members(layer.id)
        if layer.width == layer.maps == 1 and len(members) < layer.height:
            layers = tuple(replace(a, height=len(members)) if a is layer else a for a in network.layers)
            network = replace(network, units=network.units.assign(members, cell=np.arange(len(members))), layers=layers)
    return network


def set_units(network: Network, group: Group, **values: Any) -> Network:
    """The `network` with `values` for a `group` of units: name, role, activation, output, bias, initial, frozen,
    dropout.

    In a layer that a window feeds, a bias is set for the unit's whole map, and all else but a name for the whole layer.
    """
    _check_values(values, ("name", "role", "activation", "output", "bias", "initial", "frozen", "dropout"))
    rows = rows_of(network, group)
    is_tied = bool(network.slidings) or has_shared_weights(network)
    if is_tied and all(np.ndim(value) == 0 for value in values.values()) and "name" not in values:
        fed = (network.members(each.target) for each in network.slidings)
        groups = bias_groups(network) if values.keys() == {"bias"} else fed
        rows = np.unique(np.concatenate([rows, *(each for each in groups if np.isin(each, rows).any())]))
    if "role" in values:
        values["role"] = role_of(values["role"])
    if values.keys() & {"activation", "output"}:
        values["type_name"] = ""  # a type dictates the functions
    units = network.units.assign(rows, **values)
    if "frozen" in values and traits_of(network).has_contexts:
        is_computing = (units.role == Role.HIDDEN) & (units.activation != "Act_Identity")  # a context only copies
        turned = np.flatnonzero(units.frozen & ~network.units.frozen & is_computing)
        if len(np.intersect1d(np.intersect1d(turned, network.links.source), network.links.target)):
            raise NnsimError(FROZEN_MEANS_CONTEXT)
    if values.keys() & {"role", "frozen"}:
        units = units.assign(units.role == Role.CONSTANT, frozen=True)
    network = replace(network, units=units)
    return tied(network) if is_tied else network


def set_links(network: Network, rows: Sequence[int] | Array, **values: Any) -> Network:
    """The `network` with new `values` for the links in these `rows` and all that share theirs: weight or frozen."""
    _check_values(values, ("weight", "frozen"))
    rows = _checked_rows(rows, network.n_links, "link")
    return tied(replace(network, links=network.links.assign(rows, **values)), rows)


def role_of(role: Role | str) -> Role:
    try:
        return Role[role.upper()] if isinstance(role, str) else Role(role)
    except KeyError, ValueError:
        raise NnsimError(f"There is no role {role!r}. Use input, hidden, output or constant.") from None


def _check_values(values: dict[str, Any], allowed: tuple[str, ...]) -> None:
    for name, value in values.items():
        if name not in allowed:
            raise NnsimError(f"'{name}' cannot be set. Choose from: {', '.join(allowed)}.")
        if name in ("weight", "bias", "initial"):
            _check_finite(name, value)
        if name == "dropout" and not np.all((np.asarray(value) >= 0) & (np.asarray(value) <= 0.99)):
            raise NnsimError("The dropout is the share of units that are silenced, from 0 to 0.99.")
        if name in ("name", "activation", "output") and not all(
            isinstance(each, str) for each in np.ravel(np.array(value, object))
        ):
            raise NnsimError(f"The {name} must be a text, or a list of texts.")


def _check_finite(name: str, value: Any) -> None:
    if np.ma.is_masked(value) or not np.all(np.abs(value) <= np.finfo(np.float32).max):
        raise NnsimError(f"The {name} must be a finite number.")
