"""Context layers, which turn a feed-forward network into an Elman or a Jordan network."""

import numpy as np

from nnsim.errors import NnsimError
from nnsim.families.context.family import CONTEXT
from nnsim.network import edits, layers, layout
from nnsim.network.family import contexts_of, family_of
from nnsim.network.network import Links, Network, Role


def add_context(network: Network, layer: int | str, memory: float = 0.3, seed: int | None = None) -> Network:
    """The `network` with a context layer, which holds the last outputs of a `layer` plus `memory` times its own.

    It feeds that layer if it is hidden (Elman), and else the hidden units next to it (Jordan). `seed` draws the
    weights.
    """
    if len(contexts_of(network)) and family_of(network) is not CONTEXT:
        raise NnsimError(edits.FROZEN_MEANS_CONTEXT)
    origin, members, links = network.layer(layer), network.members(layer), network.links
    is_hidden = (network.units.role == Role.HIDDEN) & ~network.units.frozen
    neighbours = np.union1d(links.source[np.isin(links.target, members)], links.target[np.isin(links.source, members)])
    fed = next((rows[is_hidden[rows]] for rows in (members, neighbours) if is_hidden[rows].any()), None)
    if fed is None:
        raise NnsimError("A context layer feeds a hidden layer. Select that, or a layer that is linked with it.")
    home = network.layer(int(network.units.layer[fed[0]]))
    top = max(a.y + layout.size(a)[1] / 2 for a in network.layers if a.x < home.x or a is home)
    at = (
        home.x - layout.size(home)[0] / 2 - layout.COLUMN_GAP - layout.size(origin)[0] / 2,
        top + layout.size(origin)[1] / 2,
    )
    shape = (origin.width, origin.height) if origin.width * origin.height == len(members) else len(members)
    network = layers.add_layer(
        network, shape, name="Context", at=at, activation="Act_Identity", bias=0, frozen=True, initial=0.5
    )
    contexts = network.members(network.layers[-1].id)
    copying = Links.new(members, contexts, weight=1).join(Links.new(contexts, contexts, weight=memory))
    return CONTEXT.adopt(edits.connect(edits.add_links(network, copying), contexts, fed, seed=seed))
