"""Inside a convolutional network: its filters, its feature maps, and a window as it slides."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from nnsim.core.arrays import Array
from nnsim.errors import NnsimError, counted
from nnsim.formula.typesetting import tex
from nnsim.network import maps
from nnsim.network.activations import parse_activation
from nnsim.network.network import Network, Sliding
from nnsim.optimisers.explaining import Equation
from nnsim.patterns.patterns import Patterns
from nnsim.tables.table import Table
from nnsim.views.figure import Boxes, Figure, Mark, Picture, Subject, Text, View
from nnsim.views.mosaic import mosaic
from nnsim.views.worked import WorkedStep, sum_of

_MOST_PICTURES = 128
_MOST_NUMBERED = 6  # cells along a window's side


def chosen_sliding(subject: Subject, needs_kernels: bool) -> Sliding:
    """The window that feeds the selection, or else the first."""
    network = subject.network
    fitting = [each for each in network.slidings if each.has_kernels or not needs_kernels]
    if not fitting:
        raise NnsimError("This view needs a convolution. Double-click the canvas and type 8x8-6c3-p2-10.")
    chosen = network.units.layer[np.concatenate([subject.units[:1], network.links.target[subject.links[:1]]])]
    return next((each for each in fitting if each.target in chosen), fitting[0])


def _selected_maps(subject: Subject, grid: Array) -> Array:
    """Whether each map of a `grid` has a selected unit. If all have, none stands out."""
    found = np.isin(grid, subject.units).any(axis=(1, 2))
    return np.asarray(found & ~found.all())


@dataclass(frozen=True)
class Filters(View):
    id = "filters"
    title = "Filters"

    def figure(self, subject: Subject) -> Figure:
        network, sliding = subject.network, chosen_sliding(subject, needs_kernels=True)
        kernels, grid = maps.kernels_of(network, sliding, np.nan), maps.grid_of(network, sliding.target)
        (n_maps, depth, height, width), marked = kernels.shape, _selected_maps(subject, grid)
        largest = np.abs(np.nan_to_num(kernels)).max(axis=(1, 2, 3), keepdims=True)
        levels = kernels / np.maximum(largest, max(largest.max() / 4, 1e-30))  # a faint filter stays faint
        source, target = network.layer(sliding.source), network.layer(sliding.target)
        is_colour = depth == 3 and np.isin(network.members(source.id)[0], network.input_units)
        owners = np.arange(n_maps) if is_colour else np.repeat(np.arange(n_maps), depth)
        pictures = levels.transpose(0, 2, 3, 1) / 2 + 0.5 if is_colour else levels.reshape(-1, height, width)
        shown = max(_MOST_PICTURES // depth, 1) * depth
        if depth > 1 and not is_colour:  # a column for each filter
            order = np.arange(len(owners))[:shown].reshape(-1, depth).T.ravel()[: 4 * _MOST_PICTURES]
            per_line, layout = (
                len(owners[:shown]) // depth,
                f"A column for each, and a row for each map of {source.name}.",
            )
        else:
            order, per_line, layout = np.arange(len(owners))[:shown], 0, "" if is_colour else "Blue is positive."
        figure = mosaic(
            pictures[order], "signed", (), ("unit", grid[owners[order], 0, 0]), marked[owners[order]], per_line
        )
        number, channel, down, across = np.indices(kernels.shape).reshape(4, -1) + 1
        numbers = {"map": number, "source map": channel, "row": down, "column": across, "weight": kernels.ravel()}
        first = f"The first {per_line} of " if 0 < per_line < n_maps else ""
        return replace(
            figure, caption=f"{first}{counted(n_maps, 'filter')} of {target.name}. {layout}", numbers=numbers
        )


@dataclass(frozen=True)
class FeatureMaps(View):
    id = "feature-maps"
    title = "Feature maps"

    def figure(self, subject: Subject) -> Figure:
        network, sliding = subject.network, chosen_sliding(subject, needs_kernels=False)
        grid, layer = maps.grid_of(network, sliding.target)[:_MOST_PICTURES], network.layer(sliding.target)
        outputs = subject.outputs(Patterns([subject.inputs]), grid.ravel()).reshape(grid.shape)
        levels = outputs / (np.abs(outputs).max() or 1)
        middles = grid[:, layer.height // 2, layer.width // 2]
        figure = mosaic(
            levels, "signed" if levels.min() < 0 else "grey", (), ("unit", middles), _selected_maps(subject, grid)
        )
        number, down, across = np.indices(grid.shape).reshape(3, -1) + 1
        caption = f"{counted(len(grid), 'map')} of {layer.name}, up to {np.abs(outputs).max():.3g}."
        if len(network.slidings) > 1:
            caption += " Click another layer to see its maps."
        return replace(
            figure, caption=caption, numbers={"map": number, "row": down, "column": across, "output": outputs.ravel()}
        )


def _numbers(values: Array, left: float, palette: str) -> list[Mark]:
    """A small matrix with its numbers written in, from `left` on."""
    (height, width), levels = values.shape, 0.55 * values / (np.abs(values).max() or 1)
    marks: list[Mark] = [
        Picture(
            levels, (left, left + width), (-height, 0), "signed" if palette == "signed" or levels.min() < 0 else "grey"
        )
    ]
    if max(height, width) <= _MOST_NUMBERED or (height == 1 and width <= _MOST_NUMBERED):
        marks += [
            Text(left + x + 0.5, -y - 0.5, f"{value:z.2f}".replace("-", "−"))
            for (y, x), value in np.ndenumerate(values)
        ]
    return [*marks, Boxes(np.array([[left, -height, left + width, 0]], float), "line", True)]


class WorkedSlide:
    """A step for each place of a window over one map, from the selected unit on. Every output is the engine's."""

    is_partial = False

    def __init__(self, subject: Subject) -> None:
        self.before: Network = subject.network
        network, self.index = self.before, subject.index
        self._sliding = chosen_sliding(subject, needs_kernels=False)
        self._outputs = subject.outputs(Patterns([subject.inputs]), np.arange(network.n_units))[0]
        grid, self._windows = maps.grid_of(network, self._sliding.target), maps.windows_of(network, self._sliding)
        chosen = np.flatnonzero(np.isin(grid, subject.units))
        # The corners of a picture are mostly blank, so without a choice it starts where the first map answers most.
        first = chosen[0] if 0 < len(chosen) < grid.size else self._outputs[grid[0]].argmax()
        self._map, self._start = divmod(int(first), grid[0].size)
        self._grid = grid[self._map]
        self._kernel = maps.kernels_of(network, self._sliding)[self._map] if self._sliding.has_kernels else None

    @property
    def steps(self) -> Self:
        """A picture has thousands of places, so each step is worked out when it is asked for."""
        return self

    @property
    def table(self) -> Table:
        down, across = np.indices(self._grid.shape).reshape(2, -1) + 1
        return Figure(
            [], (0, 1), (0, 1), numbers={"row": down, "column": across, "output": self._outputs[self._grid].ravel()}
        ).table

    def __len__(self) -> int:
        return int(self._grid.size)

    def __getitem__(self, index: int) -> WorkedStep:
        down, across = divmod((range(len(self))[index] + self._start) % len(self), self._grid.shape[1])
        unit, layer = int(self._grid[down, across]), self.before.layer(self._sliding.target)
        rows = self._windows[:, down, across] if self._kernel is not None else self._windows[[self._map], down, across]
        values = np.where(rows < 0, 0, self._outputs[rows])
        title = f"{layer.name}, map {self._map + 1}: row {down + 1}, column {across + 1}"
        # Of several source maps, the pictures show the one that adds most.
        shown = 0 if self._kernel is None else int(np.abs((values * self._kernel).sum(axis=(1, 2))).argmax())
        figures = (
            self._pictures(shown if self._kernel is not None else self._map, down, across),
            self._matrices(values, shown),
        )
        lit = np.append(rows[rows >= 0], unit)
        return WorkedStep("slide", title, self._equations(unit, values, shown), lit, figures=figures)

    def _equations(self, unit: int, values: Array, shown: int) -> list[Equation]:
        network, output = self.before, float(self._outputs[unit])
        if self._kernel is None:
            listed = [tex(each, bracket=False) for each in values.ravel()[:9]] + (
                [r"\ldots"] if values.size > 9 else []
            )
            if self._sliding.kind == "max":
                return [Equation("o", r"\max_i\, o_i", rf"\max({', '.join(listed)})", output)]
            return [
                Equation(
                    "o", rf"\frac{{1}}{{{values.size}}} \sum_i o_i", rf"({' + '.join(listed)}) / {values.size}", output
                )
            ]
        bias, (function, _) = float(network.biases[unit]), parse_activation(network.units.activation[unit])
        parts = (self._kernel * values.astype(float)).sum(axis=(1, 2))
        terms = sum_of(list(zip(self._kernel[shown].ravel().tolist(), values[shown].ravel().tolist(), strict=True)))
        total, formula, first = float(parts.sum()) + function.bias_sign * bias, r"\sum_i w_i\, o_i", []
        if len(values) > 1:
            remark = f"This is the part from the source's map {shown + 1}, the one in the pictures. Each map m has one."
            first = [Equation(f"s_{{{shown + 1}}}", formula, terms, float(parts[shown]), remark)]
            formula, terms = (
                r"\sum_m s_m",
                " + ".join([*map(tex, parts[:8].tolist()), *([r"\ldots"] if len(parts) > 8 else [])]),
            )
        adds = {1: " + ", -1: " - "}.get(int(function.bias_sign))
        net = Equation(
            r"\mathit{net}",
            formula + (f"{adds}b" if adds else ""),
            terms + (f"{adds}{tex(bias)}" if adds else ""),
            total,
        )
        has_more = (
            len(maps.kernel_rows(network, self._sliding)) < np.isin(network.links.target, self._grid).sum()
            or sum(each.target == self._sliding.target for each in network.slidings) > 1
        )
        return [
            *first,
            net,
            Equation(
                "o",
                r"f(\mathit{net})",
                "",
                output,
                f"f is {function.title}." + (" Other links add to net too." if has_more else ""),
            ),
        ]

    def _pictures(self, channel: int, down: int, across: int) -> Figure:
        """The source's map with the window on it, and the map that it makes."""
        sliding, made = self._sliding, self._outputs[self._grid]
        source = self._outputs[maps.grid_of(self.before, sliding.source)[channel]]
        (height, width), (left, top) = source.shape, np.array([across, down]) * sliding.stride - sliding.padding
        tall, scale, start = max(1, width / 6 / height), width / made.shape[1], 1.2 * width + sliding.padding[0]
        marks: list[Mark] = [
            Picture(
                each / (np.abs(each).max() or 1),
                (x, x + width),
                (-height * tall, 0),
                "signed" if each.min() < 0 else "grey",
            )
            for each, x in ((source, 0), (made, start))
        ]
        drop = height * tall / made.shape[0]
        window = left, -(top + sliding.size[1]) * tall, left + sliding.size[0], -top * tall
        cell = start + across * scale, -(down + 1) * drop, start + (across + 1) * scale, -down * drop
        marks.append(
            Boxes(np.array([[0, -height * tall, width, 0], [start, -height * tall, start + width, 0]]), "line", True)
        )
        marks.append(Boxes(np.array([window, cell], float), "gold", True))
        edge = max(sliding.padding) + 0.3
        return Figure(
            marks, (-edge, start + width + 0.3), (-height * tall - edge, edge), ticks=({}, {}), is_square=True
        )

    def _matrices(self, values: Array, shown: int) -> Figure:
        """The outputs under the window, and the kernel."""
        height, width = values.shape[1:]
        marks, titles = _numbers(values[shown], 0, "grey"), {width / 2: "outputs o"}
        if self._kernel is not None:
            marks += [Text(width + 0.3, -height / 2, "×"), *_numbers(self._kernel[shown], width + 0.6, "signed")]
            titles[1.5 * width + 0.6] = "kernel w"
        return Figure(marks, (0, 2 * width + 0.6), (-height, 0), ticks=(titles, {}))
