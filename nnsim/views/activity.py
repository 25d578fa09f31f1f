"""What the units do for the patterns: hidden codes, one unit against another, and the activation function."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from nnsim.core.arrays import Array
from nnsim.network.activations import Unit, parse_activation
from nnsim.network.family import answering_units, traits_of
from nnsim.patterns.naming import output_names, pattern_name
from nnsim.patterns.patterns import Patterns
from nnsim.views.figure import (
    Boxes,
    Dots,
    Figure,
    Line,
    Mark,
    Picks,
    Picture,
    Subject,
    Text,
    View,
    class_dots,
    span_of,
    unit_name,
)
from nnsim.views.weights import named_ticks


@dataclass(frozen=True)
class Codes(View):
    id = "hidden-codes"
    title = "Hidden codes"

    def figure(self, subject: Subject) -> Figure:
        network, layer, (rows, patterns) = subject.network, subject.layer, subject.sample(200)
        units = network.members(layer.id)[:200]
        outputs, names = subject.outputs(patterns, units), output_names(network, patterns)
        low, high = parse_activation(network.units.activation[units[0]])[0].range or span_of(outputs, margin=0)
        levels, across, up = (outputs - low) / (high - low), (0, len(units)), (0, len(rows))
        marks: list[Mark] = [Picture(levels, across, up, "grey")]
        if len(units) <= 10 and len(rows) <= 16:
            marks += [
                Text(
                    k + 0.5,
                    len(rows) - p - 0.5,
                    f"{value:.2f}".replace("-", "−"),
                    "paper" if levels[p, k] > 0.52 else "ink",
                )
                for (p, k), value in np.ndenumerate(outputs)
            ]
        y = len(rows) - np.arange(len(rows)) - 0.5
        marks.append(Boxes(np.c_[0 * y, y - 0.5, 0 * y + len(units), y + 0.5][rows == subject.index], "gold", True))
        captions = [
            pattern_name(subject.patterns, row, names) if network.n_outputs > 1 else str(row + 1) for row in rows
        ]
        distinct = len(np.unique(levels > 0.5, axis=0))
        return Figure(
            marks,
            across,
            up,
            (layer.name, "Pattern"),
            f"Rounded to on and off, these {len(rows)} patterns have {distinct} different codes.",
            {
                "pattern": rows + 1,
                **{unit_name(network, unit): column for unit, column in zip(units, outputs.T, strict=True)},
            },
            Picks("pattern", 0 * y + len(units) / 2, y, rows),
            (named_ticks(subject, units), dict(zip(y.tolist(), captions, strict=True))),
        )


@dataclass(frozen=True)
class Analyzer(View):
    id = "analyzer"
    title = "Analyzer"
    modes = ("Unit against unit", "Unit against pattern")
    picked: tuple[int, ...] = ()  # the ids of the last two selected

    def adopting(self, subject: Subject) -> Self:
        chosen = subject.project.network.units.id[subject.units].tolist()
        return replace(self, picked=tuple(dict.fromkeys([*chosen, *self.picked]))[:2]) if 0 < len(chosen) <= 2 else self

    def figure(self, subject: Subject) -> Figure:
        network, (rows, patterns) = subject.network, subject.sample(1500)
        picked = [int(row) for number in self.picked for row in np.flatnonzero(network.units.id == number)]
        usual = answering_units(network)[:1] if self.mode else network.members(subject.layer.id)[:2]
        units = np.array(
            list(dict.fromkeys([*picked, *usual.tolist(), *network.input_units[:1].tolist()]))[: 2 - self.mode]
        )
        units = np.sort(units)
        outputs, names = subject.outputs(patterns, units), [unit_name(network, unit) for unit in units]
        x, y, titles = (
            (rows + 1.0 if self.mode else outputs[:, 0]),
            outputs[:, -1],
            ("Pattern" if self.mode else names[0], names[-1]),
        )
        marks: list[Mark] = [Dots(x[rows == subject.index], y[rows == subject.index], "gold", 19)]
        if self.mode:
            marks.append(Line(x, y, "accent", 1.5, label="output"))
            if units[0] in network.output_units and patterns.remapped_targets is not None:
                marks.append(
                    Dots(
                        x,
                        patterns.remapped_targets[:, network.output_units.searchsorted(units[0])],
                        "negative",
                        5,
                        label="target",
                    )
                )
        else:
            marks += class_dots(x, y, patterns, output_names(network, patterns))
        ranges = [parse_activation(name)[0].range or () for name in network.units.activation[units]]
        spans = span_of(x, np.array(() if self.mode else ranges[0])), span_of(y, np.array(ranges[-1]))
        numbers = {"pattern": rows + 1, **dict(zip(names, outputs.T, strict=True))}
        return Figure(
            marks, *spans, titles, "Select units on the canvas to plot them.", numbers, Picks("pattern", x, y, rows)
        )


def curve_of(spelling: str, x: Array) -> tuple[Array, Array]:
    """The value and the derivative that learning uses, by the engine's own formulas."""
    function, parameter = parse_activation(spelling)
    with np.errstate(all="ignore"):
        unit = Unit(x, 0 * x + (function.bias_sign == 0), k=parameter)
        values, slopes = function.value_and_slope(unit)
        return values + 0.0 * x, slopes + 0.0 * x


@dataclass(frozen=True)
class ActivationPlot(View):
    id = "activation-function"
    title = "Activation function"

    @staticmethod
    def units(subject: Subject) -> Array:
        chosen = subject.computed(subject.units)
        return chosen if len(chosen) else subject.network.members(subject.layer.id)

    def figure(self, subject: Subject) -> Figure:
        network, units = subject.network, self.units(subject)
        spelling, x = str(network.units.activation[units[0]]), np.linspace(-6, 6, 481)
        function, (values, slopes) = parse_activation(spelling)[0], curve_of(spelling, x)
        marks: list[Mark] = [
            Line(x, slopes, "signal", 2, True, "derivative"),
            Line(x, values, width=3, label=function.title),
        ]
        if (
            subject.shown
            and subject.shown.n_inputs == network.n_inputs
            and function.bias_sign
            and traits_of(network).is_feed_forward
            and network.units.layer[units[0]] not in {each.target for each in network.slidings}
        ):
            outputs = subject.outputs(Patterns(subject.patterns.inputs[[subject.index]]), np.arange(network.n_units))[0]
            nets = np.bincount(network.links.target, network.weights * outputs[network.links.source], network.n_units)
            nets = (nets + function.bias_sign * network.biases)[units[network.units.activation[units] == spelling]][
                :200
            ]
            marks.append(
                Dots(nets.clip(-6, 6), curve_of(spelling, nets.clip(-6, 6))[0], "gold", 10, label="this pattern")
            )
        return Figure(
            marks,
            (-6, 6),
            span_of(values, slopes),
            ("Net input", "Activation"),
            f"a = {function.description}",
            {"net input": x, "activation": values, "derivative": slopes},
        )
