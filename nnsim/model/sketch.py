"""Adds what a user types on the canvas, guessing each new layer's role from where it stands."""

import numpy as np

from nnsim.model import edits, layers, layout
from nnsim.model.build import build, split_sizes
from nnsim.model.network import Network, Role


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
    if keep_roles:
        return layers.add_layer(network, sizes, at=at, seed=seed)
    reach = {layer.id: layout.size(layer)[0] / 2 + 50 for layer in network.layers}
    if all(at[0] > layer.x + reach[layer.id] for layer in network.layers):
        return layers.add_layer(_with_outputs_hidden(network), sizes, Role.OUTPUT, at=at, seed=seed)
    parallel = [layer for layer in network.layers if abs(at[0] - layer.x) <= reach[layer.id]]
    role = Role(network.units.role[network.members(parallel[0].id)[0]]) if parallel else Role.HIDDEN
    return layers.add_layer(network, sizes, role, at=at, seed=seed)


def _with_outputs_hidden(network: Network) -> Network:
    outputs = network.output_units
    for layer in np.unique(network.units.layer[outputs]).tolist():
        network = layers.named_for_role(network, layer, Role.HIDDEN)
    return edits.set_units(network, outputs, role=Role.HIDDEN)
