"""Other shapes of a network, within its family."""

import re

import numpy as np

from nnsim.core.arrays import Array
from nnsim.errors import NnsimError
from nnsim.families.context.layers import add_context
from nnsim.network import edits, layers
from nnsim.network.build import build
from nnsim.network.family import FEED_FORWARD, contexts_of, family_of, traits_of
from nnsim.network.network import Network
from nnsim.network.projections import find_projections


def inner_units(network: Network) -> Array:
    """The hidden units, but none of a context or of pooling."""
    pooled = [each.target for each in network.slidings if not each.has_kernels]
    hidden = network.hidden_units[~np.isin(network.units.layer[network.hidden_units], pooled)]
    return np.setdiff1d(hidden, contexts_of(network)) if traits_of(network).has_contexts else hidden


def with_hidden(network: Network, hidden: str) -> Network:
    family, units, inner = family_of(network) or FEED_FORWARD, network.units, inner_units(network)
    if family.is_feed_forward and network.n_outputs:
        return _rebuilt(network, hidden)
    if family.recalls or family.mirrors_inputs or len(set(units.layer[inner])) != 1 or hidden == "0" or "-" in hidden:
        raise NnsimError(f"This {family.title} cannot take the hidden layers '{hidden}'. Vary something else.")
    layer, contexts = int(units.layer[inner[0]]), np.setdiff1d(network.hidden_units, inner)
    feeding = network.links.take(np.isin(network.links.target, contexts))
    own = feeding.weight[feeding.source == feeding.target]
    network = layers.resize_layer(edits.remove_units(network, contexts), layer, hidden, 0)
    for origin in np.unique(units.layer[np.setdiff1d(feeding.source, contexts)]).tolist():
        network = add_context(network, origin, float(own.mean()) if len(own) else 0, 0)
    return network


def _rebuilt(network: Network, hidden: str) -> Network:
    units = network.units
    inner = units.activation[inner_units(network)].tolist() or ["Act_Logistic"]
    first = network.layer(int(units.layer[network.input_units[0]]))
    # A convolution needs to know the shape of the picture.
    is_picture = re.search("[acp]", hidden.lower()) and first.n_cells == network.n_inputs
    inputs = f"{first.width}x{first.height}x{first.maps}" if is_picture else str(network.n_inputs)
    sizes = [inputs, *([] if hidden == "0" else [hidden]), str(network.n_outputs)]
    made = build("-".join(sizes), 0, activation=inner[0], output_activation=units.activation[network.output_units[0]])
    for theirs, ours in ((network.input_units, made.input_units), (network.output_units, made.output_units)):
        made = edits.set_units(made, ours, name=units.name[theirs])
    return made


def thinned(network: Network, percent: float, rng: np.random.Generator) -> Network:
    """Links that do not learn, such as those into context units, stay."""
    dropped = [np.empty(0, int)]
    for projection in (each for each in find_projections(network) if len(each.rows)):
        rows = projection.rows[np.lexsort((rng.random(len(projection.rows)), network.links.target[projection.rows]))]
        targets = network.links.target[rows]
        rank, count = np.arange(len(rows)) - targets.searchsorted(targets), np.bincount(targets)[targets]
        dropped.append(rows[(rank >= np.maximum(np.rint(count * percent / 100), 1)) & ~network.units.frozen[targets]])
    return edits.remove_links(network, np.concatenate(dropped))
