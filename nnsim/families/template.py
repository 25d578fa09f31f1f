"""How a family offers a new network."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nnsim.network import edits
from nnsim.network.build import build
from nnsim.network.network import Network
from nnsim.optimisers.rule import Rule


class Template(NamedTuple):
    title: str
    sizes: str  # the usual ones
    make: Callable[[str], Network]
    rule: Rule
    epochs: int


def unlinked(sizes: str) -> Network:
    """Layers of these `sizes` without links, for a rule that makes its own."""
    network = build(sizes, activation="Act_Identity")
    return edits.remove_links(network, np.arange(network.n_links))
