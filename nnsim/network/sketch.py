"""Adds what a user types on the canvas, guessing each new layer's role from where it stands."""

import numpy as np

from nnsim.core.arrays import Array
from nnsim.network import edits, layers, layout, placing
from nnsim.network.build import build, split_sizes
from nnsim.network.network import Layer, Network, Role

_NEAR = 50  # beside a layer, a new one is parallel to it


def sketch(network: Network, sizes: str, at: tuple[float, float], seed: int, keep_roles: bool = False) -> Network:
    """One layer for `24x24`, a linked network for `4-2-4`. With `keep_roles`, a new layer is hidden."""
    if len(split_sizes(sizes)) > 1:
        part = build(sizes, seed)
        x, y = np.mean([(layer.x, layer.y) for layer in part.layers], axis=0).tolist()
        if not network.n_units:
            return layers.move_layers(part, [layer.id for layer in part.layers], at[0] - x, at[1] - y)
        return layers.paste(network, part, (at[0] - x, at[1] - y))
    if not network.n_inputs:
        return layers.add_layer(network, sizes, Role.INPUT, at=at)
    reach = {layer.id: layout.size(layer)[0] / 2 + _NEAR for layer in network.layers}
    parallel = [layer for layer in network.layers if abs(at[0] - layer.x) <= reach[layer.id]]
    role = Role.HIDDEN
    if parallel:
        width, height, n_maps, _ = layers.shape_of(sizes)
        at = _clear_place(parallel, layout.size(Layer(0, "", width, height, maps=n_maps))[1], at[1])
        role = role if keep_roles else Role(network.units.role[network.members(parallel[0].id)[0]])
    elif not keep_roles and all(at[0] > layer.x for layer in network.layers):
        network, role = _with_role(network, network.output_units, Role.HIDDEN), Role.OUTPUT
    elif not (keep_roles or network.n_links) and all(at[0] < layer.x for layer in network.layers):
        demoted = Role.HIDDEN if network.n_outputs else Role.OUTPUT
        network, role = _with_role(network, network.input_units, demoted), Role.INPUT
    return layers.add_layer(network, sizes, role, at=at, seed=seed)


def sketch_unit(network: Network, at: tuple[float, float], seed: int, keep_roles: bool = False) -> Network:
    """The `network` with an unlinked unit `at` this place: in the column that is there, or else as a new layer."""
    columns = [
        a for a in network.layers if a.width == a.maps == 1 and abs(at[0] - a.x) <= layout.size(a)[0] / 2 + _NEAR
    ]
    if not columns:
        return sketch(network, "1", at, seed, keep_roles)
    nearest = min(columns, key=lambda layer: abs(at[1] - layer.y) - layout.size(layer)[1] / 2)
    return placing.add_unit(network, nearest.id, at, seed)


def _clear_place(column: list[Layer], height: float, y: float) -> tuple[float, float]:
    """In line with a column of layers, as near to `y` as there is room."""
    clearances = [(layer.y, (layout.size(layer)[1] + height) / 2 + layout.ROW_GAP) for layer in column]
    candidates = [y, *(centre + side * clearance for centre, clearance in clearances for side in (-1, 1))]
    free = [each for each in candidates if all(abs(each - centre) > room - 1 for centre, room in clearances)]
    return column[0].x, min(free, key=lambda each: abs(each - y))


def _with_role(network: Network, rows: Array, role: Role) -> Network:
    for layer in np.unique(network.units.layer[rows]).tolist():
        network = layers.named_for_role(network, layer, role)
    return edits.set_units(network, rows, role=role)
