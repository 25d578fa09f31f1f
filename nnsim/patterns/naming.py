"""What to call the outputs and the patterns, and how to show a pattern as a picture."""

import numpy as np

from nnsim.core.arrays import Array
from nnsim.network.family import answering_units
from nnsim.network.layout import grid_for
from nnsim.network.network import Network
from nnsim.patterns.patterns import Patterns


def own_names(network: Network) -> list[str] | None:
    """The names of a `network`'s outputs, if each has one of its own."""
    names = network.units.name[answering_units(network)].tolist()
    if not (all(names) and len(set(names)) == len(names)):
        return None
    # SNNS names must start with a letter, so its font network calls the digit 7 `s7`.
    return [
        name[1] if len(name) == 2 and name[0] == "s" and not name[1].isalpha() and "A" in names else name
        for name in names
    ]


def output_names(network: Network, patterns: Patterns | None = None, sign: str = "#") -> list[str]:
    """Distinct names: the units' own, or the classes that they stand for in the `patterns`, or their numbers.

    A number comes after a `sign`, so that the first output is not taken for the digit 1.
    """
    count = len(answering_units(network))
    if names := own_names(network):
        return names
    taught = patterns.class_of_output if patterns is not None and patterns.n_outputs == count else None
    return taught or [f"{sign}{number}" for number in range(1, count + 1)]


def brief(value: float) -> str:
    """A pattern's value in few characters. Two digits alone would make 1.2e+02 of 120."""
    return f"{value:.0f}" if 10 <= abs(value) < 1e5 else f"{value:.2g}"


def pattern_name(patterns: Patterns, index: int, outputs: list[str]) -> str:
    """Its class, the output that should win, its one target, or else its number."""
    if patterns.classes is not None and patterns.classes[index]:
        return str(patterns.classes[index])
    if patterns.winners is not None and len(outputs) == patterns.n_outputs:
        return outputs[int(patterns.winners[index])]
    if patterns.targets is not None and patterns.n_outputs == 1:
        return f"→ {brief(patterns.targets[index, 0])}"
    return f"#{index + 1}"


def picture_shape_of(network: Network, patterns: Patterns | None) -> tuple[tuple[int, int, int], Array] | None:
    """The width, height and maps of the picture that the inputs form, and each input's cell. None if they form none."""
    count = network.n_inputs if patterns is None else patterns.n_inputs
    layers = np.unique(network.units.layer[network.input_units])
    if patterns is not None and patterns.shape:
        return patterns.shape, np.arange(count)
    if len(layers) == 1 and count == network.n_inputs and (layer := network.layer(int(layers[0]))).width > 1:
        return (layer.width, layer.height, layer.maps), network.units.cell[network.input_units]
    return None


def input_grid(network: Network, patterns: Patterns | None = None) -> tuple[int, int, Array]:
    """Width, height and each input's cell, for showing a pattern as a picture. Several maps lie below each other."""
    if shape := picture_shape_of(network, patterns):
        (width, height, n_maps), cells = shape
        return width, height * n_maps, cells
    count = network.n_inputs if patterns is None else patterns.n_inputs
    if len(np.unique(network.units.layer[network.input_units])) == 1 and count == network.n_inputs:
        return 1, int(network.units.cell[network.input_units].max()) + 1, network.units.cell[network.input_units]
    extent = patterns.input_extent if patterns else None
    if extent and len(extent.maxima) == 2 and count % extent.maxima[1] == 0 and extent.per_cell == 1:
        return extent.maxima[1], count // extent.maxima[1], np.arange(count)
    return *grid_for(count), np.arange(count)
