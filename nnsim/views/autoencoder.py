"""An autoencoder's reconstructions, and a map of its code."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from nnsim.core.arrays import Array
from nnsim.errors import NnsimError
from nnsim.network import edits, layout
from nnsim.network.network import Network, Role
from nnsim.patterns.patterns import Patterns
from nnsim.views.figure import Boxes, Dots, Figure, Mark, Picks, Picture, Subject, View, span_of
from nnsim.views.mosaic import as_pictures, mosaic

_PER_LINE, _LINES = 8, 2
_MOST_CLASSES = 10


def code_units(network: Network) -> Array:
    """The rows of the narrowest hidden layer."""
    if not len(hidden := network.hidden_units):
        raise NnsimError("This view needs a hidden layer, which holds the code.")
    keys, counts = np.unique(network.units.layer[hidden], return_counts=True)
    return np.asarray(hidden[network.units.layer[hidden] == keys[counts.argmin()]])


def decoder_of(network: Network, code: Array) -> Network:
    """What comes after the `code`, with the code as its input."""
    columns = layout.columns(network)
    later = edits.keep_units(network, np.union1d(code, np.flatnonzero(columns > columns[code].max())))
    later = replace(
        later, links=later.links.take(later.units.layer[later.links.target] != network.units.layer[code[0]])
    )
    return edits.set_units(later, int(network.units.layer[code[0]]), role=Role.INPUT, output="Out_Identity")


@dataclass(frozen=True)
class Autoencoder(View):
    id = "autoencoder"
    title = "Autoencoder"
    modes = ("Reconstructions", "Map of the code")
    point: tuple[float, float] | None = None  # on the map, which is decoded; by default the current pattern's

    def adopting(self, subject: Subject) -> Self:
        return self

    def figure(self, subject: Subject) -> Figure:
        if subject.network.n_inputs != subject.network.n_outputs:
            raise NnsimError("This view needs as many outputs as inputs. Under Data, tick 'Inputs as targets'.")
        return self._map(subject) if self.mode else self._reconstructions(subject)

    def _reconstructions(self, subject: Subject) -> Figure:
        network, patterns, count = subject.network, subject.patterns, _PER_LINE * _LINES
        rows = np.arange(len(patterns))[subject.index // count * count :][:count]
        rows = rows[: len(rows) // _PER_LINE * _PER_LINE or None]
        inputs, per_line = patterns.inputs[rows], min(len(rows), _PER_LINE)
        outputs = subject.outputs(Patterns(inputs), network.output_units)
        # Each line of originals is followed by its reconstructions.
        order = np.arange(2 * len(rows)).reshape(2, -1, per_line).swapaxes(0, 1).ravel()
        pictures, owners = as_pictures(network, patterns, np.vstack([inputs, outputs]))[order], np.tile(rows, 2)[order]
        figure = mosaic(pictures, "grey", (), ("pattern", owners), owners == subject.index, per_line)
        numbers: dict[str, Array] = {"pattern": rows + 1, "SSE": ((outputs - inputs) ** 2).sum(axis=1)}
        return replace(figure, caption="Originals, and below each what the network makes of it.", numbers=numbers)

    def _map(self, subject: Subject) -> Figure:
        from nnsim.engine.evaluator import Evaluator

        network, whole, (rows, patterns) = subject.network, subject.patterns, subject.sample(900)
        code = code_units(network)
        codes = subject.outputs(Patterns(np.vstack([patterns.inputs, subject.inputs])), code).astype(np.float64)
        middle, axes, titles = np.zeros(len(code)), np.eye(2, len(code)), ("Code unit 1", "Code unit 2")
        if len(code) > 2:  # the two directions in which the codes vary most
            middle, titles = codes[:-1].mean(axis=0), ("First principal direction", "Second")
            axes = np.resize(np.linalg.svd(codes[:-1] - middle, full_matrices=False)[2], (2, len(code)))
            axes *= np.sign(axes.sum(axis=1, keepdims=True) + 1e-9)
        *places, current = (codes - middle) @ axes.T
        (x, y), point = np.transpose(places), current if self.point is None else np.array(self.point)
        chosen = codes[-1] if self.point is None else middle + point @ axes
        decoded = Evaluator()(decoder_of(network, code), Patterns([chosen])).outputs
        picture, (left, right), up = as_pictures(network, whole, np.nan_to_num(decoded))[0], span_of(x), span_of(y)
        marks: list[Mark] = [Dots(x, y, "accent", 5)]
        if patterns.classes is not None and len(patterns.class_names) <= _MOST_CLASSES:
            groups = ((k, name, patterns.classes == name) for k, name in enumerate(patterns.class_names))
            marks = [Dots(x[own], y[own], k, 5, k >= 6, name) for k, name, own in groups]
        marks.append(Dots(point[:1], point[1:], "gold", 16))
        caption = "Each pattern at its code. Drag on the map to decode any point."
        numbers = {"pattern": rows + 1, titles[0]: x, titles[1]: y}
        height, width = picture.shape[:2]
        frame = Boxes(np.array([[0, 0, width, height]], float), "gold", True)
        inset = Picture(picture, (0, width), (0, height), "colour" if picture.ndim == 3 else "grey")
        aside = Figure([inset, frame], (0, width), (0, height), ticks=({}, {}), is_square=True)
        return Figure(marks, (left, right), up, titles, caption, numbers, Picks("pattern", x, y, rows), aside=aside)
