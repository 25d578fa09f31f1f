"""Fixed features of two inputs x and y, such as x² and xy, as in TensorFlow Playground.

They are frozen units between the inputs and the rest. So the network can still be plotted over its two inputs.
"""

from dataclasses import replace

import numpy as np

from nnsim.core.arrays import Array
from nnsim.errors import NnsimError
from nnsim.network import edits, layers, layout
from nnsim.network.network import Links, Network, Role

# Each with its activation, and its weights from x and from y. SNNS's sine takes a tenth of its input.
FEATURES: dict[str, tuple[str, tuple[float, float]]] = {
    "x²": ("Act_Square", (1, 0)),
    "y²": ("Act_Square", (0, 1)),
    "xy": ("Act_Product", (1, 1)),
    "sin x": ("Act_Sinus", (10, 0)),
    "sin y": ("Act_Sinus", (0, 10)),
}


def feature_units(network: Network) -> Array:
    """The rows of a `network`'s features."""
    units = network.units
    return np.flatnonzero(units.frozen & (units.role == Role.HIDDEN) & np.isin(units.name, list(FEATURES)))


def with_features(network: Network, names: list[str], seed: int | None = None) -> Network:
    """The `network` with just the features of these `names`. New ones feed all that the inputs feed."""
    if network.n_inputs != 2 or network.slidings:
        raise NnsimError("Features are made of two inputs. Use a network such as 2-4-1.")
    rows = feature_units(network)
    network = edits.remove_units(network, rows[~np.isin(network.units.name[rows], names)])
    for name in (each for each in FEATURES if each in names and each not in network.units.name[feature_units(network)]):
        inputs, present, (activation, weights) = network.input_units, feature_units(network), FEATURES[name]
        fed = np.setdiff1d(network.links.target[np.isin(network.links.source, inputs)], present)
        if not len(fed):
            raise NnsimError("Features feed what the inputs feed. Link the inputs first.")
        row, sources = network.n_units, inputs[np.array(weights) != 0]
        network = layers.add_layer(network, 1, name="Features", activation=activation, bias=0, frozen=True)
        network = edits.set_units(network, [row], name=name)
        if len(present):
            home = network.layer(int(network.units.layer[present[0]]))
            grown = tuple(replace(a, height=len(present) + 1) if a is home else a for a in network.layers[:-1])
            network = replace(
                network, units=network.units.assign(np.array([row]), layer=home.id, cell=len(present)), layers=grown
            )
        network = edits.add_links(network, Links.new(sources, [row] * len(sources), weight=[w for w in weights if w]))
        # Small weights, as a square is far larger than its input.
        first = np.random.default_rng([seed or 0, row]).uniform(-0.05, 0.05, len(fed))
        network = edits.add_links(network, Links.new([row] * len(fed), fed, weight=first))
    return layout.arrange(network)
