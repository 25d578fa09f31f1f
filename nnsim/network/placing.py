"""Edits to where single units are drawn: out of their layer's grid, into another layer, or where SNNS had them."""

from dataclasses import replace

import numpy as np

from nnsim.core.arrays import Array
from nnsim.errors import NnsimError
from nnsim.network import edits, layers, layout, maps
from nnsim.network.network import Layer, Network, Role

MOST_LOOSE = 5000  # each is painted by itself
_SMALL_NETWORK = 40  # units


def _placed(network: Network, rows: Array, places: Array) -> Network:
    """The `network` with the units in these `rows` at these `places`. One that lands on its own cell is in the grid."""
    is_loose = np.linalg.norm(places - layout.cell_centres(network)[rows], axis=1) > 1e-2
    offsets = np.where(is_loose[:, None], places - layout.layer_centres(network)[rows], 0)
    units = network.units.assign(rows, is_loose=is_loose, offset=offsets)
    if np.count_nonzero(units.is_loose) > MOST_LOOSE:
        raise NnsimError(f"Up to {MOST_LOOSE:,} units can stand outside their grids. Move whole layers instead.")
    return replace(network, units=units)


def whole_layers(network: Network, rows: Array) -> list[int]:
    """The ids of the layers that have all their units among these `rows`."""
    is_left = np.ones(network.n_units, bool)
    is_left[rows] = False
    return list(map(int, np.setdiff1d(network.units.layer[rows], network.units.layer[is_left])))


def move_units(network: Network, rows: Array, dx: float, dy: float) -> Network:
    """The `network` with the units in these `rows` moved by `dx` to the right and `dy` down.

    A layer whose units are all among them moves as a whole. The others leave their grid.
    """
    whole = whole_layers(network, rows)
    single = rows[~np.isin(network.units.layer[rows], whole)]
    if len(single):
        network = _placed(network, single, layout.centres(network)[single] + (dx, dy))
    return layers.move_layers(network, whole, dx, dy) if whole else network


def back_in_grid(network: Network, rows: Array) -> Network:
    """The `network` with the units in these `rows` in their layers' grids again."""
    return replace(network, units=network.units.assign(rows, is_loose=False, offset=0))


def move_into(network: Network, rows: Array, key: int | str, y: float = np.inf) -> Network:
    """The `network` with the units in these `rows` in the layer `key`, whose role they take. They keep their links.

    In a column they go in at the height `y`. In a picture they fill the holes, and then new rows.
    """
    layer, members = network.layer(key), network.members(key)
    rows = np.setdiff1d(rows, members)
    if not len(rows):
        return network
    if not maps.mapped_layers(network).isdisjoint([layer.id, *network.units.layer[rows].tolist()]) or layer.maps > 1:
        raise NnsimError("A layer with maps, convolution or pooling must stay whole. Resize it instead.")
    units, model, count = network.units, network.units.take(members[-1:]), len(members) + len(rows)
    if layer.width == 1:
        members = members[np.argsort(units.cell[members])]
        above = int(np.count_nonzero(layout.cell_centres(network)[members, 1] < y))
        inside, cells = np.insert(members, above, rows), np.arange(count)
    else:
        free = np.setdiff1d(np.arange(count), units.cell[members])[: len(rows)]
        above, inside, cells = len(members), np.append(members, rows), np.append(units.cell[members], free)
    grown = replace(layer, height=max(layer.height if layer.width > 1 else 0, int(cells.max()) // layer.width + 1))
    # The layer grows at the end where the units come in, so that the others stay where they are.
    growth = (layout.size(grown)[1] - layout.size(layer)[1]) / 2
    grown = replace(grown, y=layer.y + (growth if above else -growth))

    changing = rows[units.role[rows] != model.role[0]]
    like_model = {name: getattr(model, name)[0] for name in ("role", "activation", "output", "type_name", "frozen")}
    units = units.assign(changing, **like_model) if len(changing) else units
    units = units.assign(inside, layer=layer.id, cell=cells).assign(rows, is_loose=False, offset=0)
    network = replace(network, units=units, layers=tuple(grown if a is layer else a for a in network.layers))
    return _closed_up_in_place(layers.in_cell_order(network, layer.id, int(members.min())))


def _closed_up_in_place(network: Network) -> Network:
    """The `network` without holes in its columns, whose top units stay where they are."""
    closed = edits.closed_up(network)
    drops = (layout.cell_centres(closed) - layout.cell_centres(network))[:, 1]
    for before, after in zip(network.layers, closed.layers, strict=True):
        if before.height != after.height:
            closed = layers.move_layers(closed, [after.id], 0, -float(drops[network.members(after.id)[0]]))
    return closed


def add_unit(network: Network, key: int | str, at: tuple[float, float], seed: int | None = None) -> Network:
    """The `network` with an unlinked unit in the layer `key`, `at` this place unless that is next to its cell."""
    model = network.units.take(network.members(key)[-1:])
    functions = {"activation": model.activation[0], "output": model.output[0]}
    network = layers.add_layer(network, 1, Role(model.role[0]), at=at, seed=seed, **functions)
    newcomer, layer = network.units.id[-1], network.layer(key)
    # The second unit of a column sets the distance between its units.
    if layer.n_cells == 1 and layout.LARGE_PITCH < abs(at[1] - layer.y) <= 3 * layout.LARGE_PITCH:
        spaced = replace(layer, pitch=abs(at[1] - layer.y))
        network = replace(network, layers=tuple(spaced if each is layer else each for each in network.layers))
    network = move_into(network, np.array([network.n_units - 1]), key, at[1])
    row = np.flatnonzero(network.units.id == newcomer)
    if np.linalg.norm(layout.centres(network)[row] - at) > layout.LARGE_PITCH:
        network = _placed(network, row, np.array([at]))
    return network


def as_in_snns(network: Network) -> Network:
    """The `network` with each unit where its file had it on SNNS's grid."""
    grid = network.units.position.astype(np.float64)
    if len(np.unique(grid[:, :2], axis=0)) < network.n_units:  # the planes of a 3D network go side by side
        grid[:, 0] += np.unique(grid[:, 2], return_inverse=True)[1] * (np.ptp(grid[:, 0]) + layout.SNNS_GAP)
    grid = grid[:, :2]
    if len(np.unique(grid, axis=0)) < network.n_units:
        raise NnsimError("This network's file puts several units in one place. Lay it out automatically instead.")
    gaps = np.concatenate([np.diff(np.unique(axis)) for axis in grid.T])
    step = (layout.LARGE_PITCH if network.n_units <= _SMALL_NETWORK else 36.0) / gaps.min(initial=1e6)
    places = grid * step

    def placed(layer: Layer) -> Layer:
        own = places[network.members(layer.id)]
        x, y = ((own.min(axis=0) + own.max(axis=0)) / 2).tolist()
        spacings = np.concatenate([np.diff(np.unique(axis)) for axis in own.T])
        return replace(layer, x=x, y=y, pitch=float(spacings.min() if len(spacings) else step * gaps.min(initial=1)))

    network = replace(network, layers=tuple(map(placed, network.layers)))
    rows = np.arange(network.n_units)
    is_off = np.linalg.norm(places - layout.cell_centres(network), axis=1) > 1e-2
    # A layer that is no regular grid there has all of its units loose, so that its frame goes around them.
    is_loose = np.isin(network.units.layer, network.units.layer[is_off])
    if np.count_nonzero(is_loose) > MOST_LOOSE:
        raise NnsimError(f"More than {MOST_LOOSE:,} of these units stand in no regular grid, too many to draw singly.")
    offsets = np.where(is_loose[:, None], places - layout.layer_centres(network), 0)
    return replace(network, units=network.units.assign(rows, is_loose=is_loose, offset=offsets))
