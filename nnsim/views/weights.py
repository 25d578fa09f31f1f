"""The weights into a layer: as a matrix, as pictures of their source, and as a histogram."""

import math
from dataclasses import dataclass, replace

import numpy as np

from nnsim.core.arrays import Array
from nnsim.errors import NnsimError, counted
from nnsim.network import edits
from nnsim.network.activations import parse_activation
from nnsim.network.network import Network
from nnsim.views.convolution import Filters
from nnsim.views.figure import Boxes, Figure, Line, Mark, Picks, Picture, Subject, Text, View, span_of, unit_name

_MOST_CELLS = 1_000_000
_MOST_SQUARES = 2500
_MOST_PICTURES = 64
_SATURATED = 0.05  # of the range, from either end


def named_ticks(subject: Subject, rows: Array) -> dict[float, str]:
    network, patterns = subject.network, subject.shown
    taught = patterns.class_of_output if patterns and patterns.n_outputs == network.n_outputs else None
    names = {
        row: name for row, name in zip(network.output_units, taught or (), strict=False) if not network.units.name[row]
    }
    return {
        k + 0.5: names.get(row) or unit_name(network, row).removeprefix("unit ")
        for k, row in enumerate(rows if len(rows) <= 40 else ())
    }


def _listed(network: Network, rows: Array) -> dict[str, Array]:
    links = network.links
    return {
        "source": network.units.id[links.source[rows]],
        "target": network.units.id[links.target[rows]],
        "weight": links.weight[rows],
    }


def _into(subject: Subject, units: Array) -> Array:
    rows = np.flatnonzero(np.isin(subject.network.links.target, units))
    if not len(rows):
        raise NnsimError("No link leads into this layer. Select another.")
    return rows


@dataclass(frozen=True)
class Weights(View):
    id = "weights"
    title = "Weights"
    modes = ("Hinton diagram", "Matrix", "Pictures")

    def figure(self, subject: Subject) -> Figure:
        if any(each.has_kernels and each.target == subject.layer.id for each in subject.network.slidings):
            return Filters().figure(subject)
        return self._pictures(subject) if self.mode == 2 else self._matrix(subject)

    def _matrix(self, subject: Subject) -> Figure:
        network, layer = subject.network, subject.layer
        targets = network.members(layer.id)[: max(1, _MOST_CELLS // network.n_units)]
        rows = _into(subject, targets)
        sources, column = np.unique(network.links.source[rows], return_inverse=True)
        line, weights = len(targets) - 1 - targets.searchsorted(network.links.target[rows]), network.weights[rows]
        largest, x, y = float(np.abs(weights).max()) or 1, column + 0.5, line + 0.5
        across, up, marks = (0, len(sources)), (0, len(targets)), list[Mark]()
        if self.mode == 0 and len(sources) * len(targets) <= _MOST_SQUARES:
            half = 0.46 * np.sqrt(np.abs(weights) / largest)
            corners = np.c_[x - half, y - half, x + half, y + half]
            marks += [Boxes(corners[weights > 0], "positive"), Boxes(corners[weights < 0], "negative")]
        else:
            levels = np.full((len(targets), len(sources)), np.nan, np.float32)
            levels[line, column] = weights / (np.percentile(np.abs(weights), 95 if len(rows) > 160 else 100) or 1)
            marks.append(Picture(levels[::-1], across, up, "signed"))
            if len(sources) <= 10 and len(targets) <= 16:
                marks += [
                    Text(a, b, f"{w:.2f}".replace("-", "−"), "paper" if abs(w) > 0.7 * largest else "ink")
                    for a, b, w in zip(x, y, weights, strict=True)
                ]
        if 0 < len(chosen := np.flatnonzero(np.isin(rows, subject.links))) <= 100:
            marks.append(Boxes(np.c_[x - 0.5, y - 0.5, x + 0.5, y + 0.5][chosen], "gold", True))
        return Figure(
            marks,
            across,
            up,
            ("From", f"To {layer.name}"),
            f"The largest is {np.abs(weights).max():.3g} in size. Select a layer to see its links.",
            _listed(network, rows),
            Picks("link", x, y, rows),
            (named_ticks(subject, sources), named_ticks(subject, targets[::-1])),
            is_square=1 / 4 <= len(sources) / len(targets) <= 4,
        )

    def _pictures(self, subject: Subject) -> Figure:
        network, chosen = subject.network, subject.computed(subject.units)
        units = (chosen if len(chosen) else network.members(subject.layer.id))[:_MOST_PICTURES]
        rows = _into(subject, units)
        source = network.layer(int(np.bincount(network.units.layer[network.links.source[rows]]).argmax()))
        rows = edits.links_between(network, source.id, units)
        largest = float(np.abs(network.weights[rows]).max()) or 1
        pictures = np.full((len(units), source.n_cells), np.nan, np.float32)
        pictures[units.searchsorted(network.links.target[rows]), network.units.cell[network.links.source[rows]]] = (
            network.weights[rows] / largest
        )
        source = replace(source, height=source.height * source.maps, maps=1)  # maps lie below each other
        width, height = source.width + max(source.width, source.height) / 6, source.height * 1.2
        per_line = min(len(units), math.ceil(math.sqrt(len(units) * height / width)))
        line, column = np.divmod(np.arange(len(units)), per_line)
        left, top = column * width, -line * height
        corners = np.c_[left, top - source.height, left + source.width, top]
        marks: list[Mark] = [
            Picture(levels.reshape(source.height, -1), (a, c), (b, d), "signed")
            for levels, (a, b, c, d) in zip(pictures, corners, strict=True)
        ]
        marks.append(Boxes(corners, "line", True))
        caption = (
            f"The weights from {source.name} into {counted(len(units), 'unit')}, in its shape. Click one to enlarge it."
        )
        picks = Picks("unit", left + source.width / 2, top - source.height / 2, units)
        spans = span_of(corners[:, ::2], margin=0.01), span_of(corners[:, 1::2], margin=0.01)
        return Figure(
            marks, *spans, caption=caption, numbers=_listed(network, rows), picks=picks, ticks=({}, {}), is_square=True
        )


@dataclass(frozen=True)
class Histograms(View):
    id = "histograms"
    title = "Histograms"
    modes = ("Weights", "Saturated units")

    def figure(self, subject: Subject) -> Figure:
        return self._saturation(subject) if self.mode else self._weights(subject)

    def _weights(self, subject: Subject) -> Figure:
        network, chosen = subject.network, subject.computed(subject.units)
        rows = subject.links if len(subject.links) > 1 else _into(subject, chosen) if len(chosen) else slice(None)
        weights = network.weights[rows].astype(np.float64)
        reach = float(np.abs(weights).max()) or 1
        counts, edges = np.histogram(weights, 40 if len(weights) > 60 else 12, (-reach, reach))
        corners = np.c_[edges[:-1], 0 * counts, edges[1:] - reach / 150, counts]
        marks: list[Mark] = [
            Boxes(corners[len(counts) // 2 :], "positive"),
            Boxes(corners[: len(counts) // 2], "negative"),
        ]
        caption = f"{counted(len(weights), 'link')}: mean {weights.mean():.3g}, standard deviation {weights.std():.3g}."
        return Figure(
            marks,
            (-reach, reach),
            (0, counts.max() * 1.05),
            ("Weight", "Links"),
            caption,
            {"from": edges[:-1], "to": edges[1:], "links": counts},
        )

    def _saturation(self, subject: Subject) -> Figure:
        network, layer = subject.network, subject.layer
        units = network.members(layer.id)[:500]
        outputs, functions = (
            subject.outputs(subject.sample(1000)[1], units),
            [parse_activation(name)[0] for name in network.units.activation[units]],
        )
        low, high = np.array(
            [each.range or (0, np.inf) if each.range or each.is_often_zero else (-np.inf, np.inf) for each in functions]
        ).T
        margin = np.where(np.isfinite(high - low), _SATURATED * (high - low), 0)
        shares, x = ((outputs <= low + margin) | (outputs >= high - margin)).mean(axis=0) * 100, np.arange(len(units))
        corners = np.c_[x + 0.1, 0 * x, x + 0.9, shares]
        marks: list[Mark] = [
            Boxes(corners),
            Boxes(corners[np.isin(units, subject.units)], "gold"),
            Line(np.array([0, len(x)]), np.full(2, 90), "muted", 1, True),
        ]
        caption = (
            f"{int((shares >= 90).sum())} of {counted(len(units), 'unit')} learn slowly: for nine patterns in "
            "ten they are "
            "within 5% of an end of their range, or are a ReLU at zero."
        )
        numbers = {"unit": network.units.id[units], "saturated in %": shares}
        return Figure(
            marks,
            (0, len(x)),
            (0, 100),
            (layer.name, "Patterns in %"),
            caption,
            numbers,
            Picks("unit", x + 0.5, shares, units),
            (named_ticks(subject, units), None),
        )
