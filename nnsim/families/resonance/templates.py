"""New ART networks."""

from dataclasses import replace

from nnsim.families.resonance.family import BINARY, SUPERVISED
from nnsim.families.resonance.rules import ART1, ART2, ARTMAP
from nnsim.families.template import Template
from nnsim.network import edits, layers, layout
from nnsim.network.build import split_sizes
from nnsim.network.layers import Shape
from nnsim.network.network import Network, Role


def _with_module(network: Network, inputs: Shape, classes: Shape, names: tuple[str, str, str], role: Role) -> Network:
    for shape, own_role, name in zip((inputs, classes, inputs), (Role.INPUT, role, Role.HIDDEN), names, strict=True):
        network = layers.add_layer(network, shape, own_role, name, activation="Act_Identity", bias=0)
    return edits.connect(edits.connect(network, names[0], names[1]), names[1], names[2])


def layered(*shapes: Shape) -> Network:
    """The layers of ART1 or ART2 for two `shapes`: inputs and classes. With two more, those of ARTMAP."""
    if len(shapes) == 2:
        network = _with_module(Network(), shapes[0], shapes[1], ("Input", "Classes", "Prototype"), Role.OUTPUT)
    else:
        network = Network()
        for part, x, inputs, classes in (
            ("Question", "a", shapes[0], shapes[1]),
            ("Answer", "b", shapes[2], shapes[3]),
        ):
            network = _with_module(network, inputs, classes, (part, f"Classes {x}", f"Prototype {x}"), Role.HIDDEN)
        network = layers.add_layer(network, shapes[3], Role.OUTPUT, "Map", activation="Act_Identity", bias=0)
        network = edits.connect(network, "Classes a", "Map")
        # The map is drawn between the two prototypes, so that no links cross.
        network = replace(network, layers=(*network.layers[:3], network.layers[-1], *network.layers[3:-1]))
    return layout.with_snns_positions(layout.arrange((BINARY if len(shapes) == 2 else SUPERVISED).adopt(network)))


def _from_sizes(sizes: str) -> Network:
    return layered(*split_sizes(sizes))


TEMPLATES = {
    "art1": Template("ART1 network", "5x7-26", _from_sizes, ART1(), 5),
    "art2": Template("ART2 network", "3-10", _from_sizes, ART2(), 5),
    "artmap": Template("ARTMAP network", "5x7-40-5-26", _from_sizes, ARTMAP(), 5),
}
