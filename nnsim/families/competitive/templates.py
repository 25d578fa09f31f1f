"""New competitive networks."""

from nnsim.families.competitive.rules import Counterpropagation, Dynamic_LVQ, SelfOrganisingMap
from nnsim.families.template import Template, unlinked
from nnsim.network import edits, layers
from nnsim.network.build import build
from nnsim.network.network import Network, Role


def _map(sizes: str) -> Network:
    network = edits.set_units(build(sizes), "Output", role=Role.HIDDEN, activation="Act_Euclid")
    return layers.rename_layer(network, "Output", "Map")


TEMPLATES = {
    "map": Template("Self-organising map", "2-10x10", _map, SelfOrganisingMap(), 100),
    "counterpropagation": Template(
        "Counterpropagation network",
        "3-12-2",
        lambda sizes: build(sizes, activation="Act_Identity"),
        Counterpropagation(0.1, 0.1),
        50,
    ),
    "lvq": Template("Dynamic LVQ network", "5x7-1", unlinked, Dynamic_LVQ(), 20),
}
