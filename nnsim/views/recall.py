"""An associative network settling from a smudged pattern, with its energy."""

from dataclasses import dataclass

import numpy as np

from nnsim.core.arrays import Array
from nnsim.errors import NnsimError
from nnsim.network.activations import parse_activation
from nnsim.network.family import answering_units, family_of
from nnsim.network.network import Network
from nnsim.patterns.naming import input_grid, pattern_name
from nnsim.views.figure import Boxes, Dots, Figure, Line, Picture, Subject, span_of

_MOST_FRAMES = 400


def energies(network: Network, states: Array, inputs: Array) -> Array:
    """−½ Σ w·o·o within the layer, less what the biases and the standing inputs add."""
    layer, links = answering_units(network), network.links
    within, matrix = np.isin(links.source, layer), np.zeros((len(layer), len(layer)))
    matrix[layer.searchsorted(links.source[within]), layer.searchsorted(links.target[within])] = links.weight[within]
    pull = network.biases[layer] * parse_activation(network.units.activation[layer[0]])[0].bias_sign
    pull = pull if within.all() else pull + links.weight[~within] * inputs
    return np.asarray(-((states @ matrix / 2 + pull) * states).sum(axis=1))


@dataclass(frozen=True, eq=False)
class Recall:
    grid: tuple[int, int, Array]
    levels: tuple[float, float]  # of the patterns
    start: Array
    steps: Array
    states: Array
    energies: Array
    verdict: str

    @classmethod
    def of(cls, subject: Subject, flipped: frozenset[int]) -> Recall:
        from nnsim.engine.evaluator import Evaluator

        network, family = subject.network, family_of(subject.network)
        if not (family and family.recalls):
            raise NnsimError(
                "This view needs a Hopfield network or an auto-associator. Make one under File › New network."
            )
        patterns = subject.patterns
        (low, high), start = patterns.input_range, patterns.inputs[subject.index].copy()
        places = [place for place in flipped if place < len(start)]
        start[places] = low + high - start[places]
        states = np.nan_to_num(Evaluator.for_thread().recall(network, start))
        steps = np.unique(np.linspace(0, len(states) - 1, _MOST_FRAMES).round().astype(int))
        faults = ((patterns.inputs > (low + high) / 2) != (states[-1] > (low + high) / 2)).sum(axis=1)
        name = pattern_name(patterns, best := int(faults.argmin()), [])
        verdict = (
            f"It ends {faults[best]} units away from the nearest pattern, {name}."
            if faults[best]
            else f"It recalls {name}."
        )
        found = energies(network, states[steps], start)
        return cls(input_grid(network), (low, high), start, steps, states[steps], found, verdict)

    def picture(self, values: Array, title: str) -> Figure:
        (width, height, cells), (low, high) = self.grid, self.levels
        levels = np.full(width * height, np.nan)
        levels[cells] = (values - low) / (high - low)
        spans = (0, width), (0, height)
        marks = (
            Picture(levels.reshape(height, width), *spans, "grey"),
            Boxes(np.array([[0, 0, width, height]]), "faint", True),
        )
        return Figure([*marks], *spans, (title, ""), ticks=({}, {}), is_square=True)

    def curve(self, frame: int) -> Figure:
        x, y = self.steps[: frame + 1], self.energies[: frame + 1]
        numbers = {"change": self.steps, "energy": self.energies}
        marks = Line(x, y, "signal"), Dots(x[-1:], y[-1:], "signal")
        return Figure(
            [*marks], span_of(self.steps, np.array([5])), span_of(self.energies), ("Changes", "Energy"), numbers=numbers
        )
