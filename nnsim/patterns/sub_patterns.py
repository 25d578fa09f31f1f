"""Sub-patterns: a window slides over each pattern of variable size, and each of its places becomes a pattern."""

import math
import re
from dataclasses import replace
from typing import ClassVar, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nnsim.core.arrays import Array, freeze
from nnsim.core.limits import check_pattern_size
from nnsim.core.parameters import Declared, parameter
from nnsim.errors import NnsimError, warn
from nnsim.network.network import Network
from nnsim.patterns.patterns import Cut, Extent, Patterns

Sides = tuple[int, ...]  # as in a pattern file: down, then across


def _spelled(sides: Sides) -> str:
    return "x".join(map(str, sides[::-1]))


def _sides(text: str, extent: Extent | None, what: str) -> Sides:
    """One number serves for both sides of a picture."""
    if extent is None:
        return ()
    sides = tuple(int(each) for each in re.findall(r"\d+", text))[::-1]
    is_spelled = re.fullmatch(r"\s*\d{1,9}\s*([x×*]\s*\d{1,9}\s*)?", text.lower())
    if not is_spelled or len(sides) > len(extent.maxima) or min(sides) < 1:
        example = "3" if len(extent.maxima) == 1 else "3x2, which is 3 across and 2 down"
        raise NnsimError(f"The {what} cannot be '{text}'. Write it as {example}.")
    return sides * (len(extent.maxima) // len(sides))


def _window_for(network: Network, units: Array, extent: Extent | None) -> Sides:
    """The window that fills these `units`: the grid of their layer, or else as square as can be."""
    if extent is None:
        return ()
    cells = max(len(units) // extent.per_cell, 1)
    if len(extent.maxima) == 1:
        return (cells,)
    layer = network.layer(int(network.units.layer[units[0]])) if len(units) else None
    if layer and layer.width * layer.height == cells and layer.width > 1:
        return layer.height, layer.width
    down = max(side for side in range(1, math.isqrt(cells) + 1) if cells % side == 0)
    return down, cells // down


class SubPatterns(Declared):
    """A window slides over each pattern of variable size. Each of its places becomes a pattern for the network."""

    title: ClassVar[str] = "Cut into sub-patterns"
    window: str = parameter("", "Window", "In cells: 7 along a sequence, or 3x3 in a picture. Empty fits the network.")
    step: str = parameter("1", "Step", "How far the window moves each time, such as 2 or 20x15.")
    target_window: str = parameter("", "Target window", "For targets of variable size. Empty fits the network.")
    target_step: str = parameter("", "Target step", "Empty is the step of the inputs.")

    def fitted(self, network: Network, patterns: Patterns) -> Self:
        """With the windows that are left empty filled in, so that they fit the `network`."""
        window = _window_for(network, network.input_units, patterns.input_extent)
        target_window = _window_for(network, network.output_units, patterns.target_extent)
        return type(self)(
            self.window or _spelled(window), self.step, self.target_window or _spelled(target_window), self.target_step
        )

    def make(self, patterns: Patterns) -> Patterns:
        if patterns.input_extent is None:
            raise NnsimError("These patterns all have one size, so there is nothing to cut. Use them as they are.")
        how = Cut(
            _sides(self.window, patterns.input_extent, "window"),
            _sides(self.step, patterns.input_extent, "step"),
            _sides(self.target_window, patterns.target_extent, "target window"),
            _sides(self.target_step or self.step, patterns.target_extent, "target step"),
        )
        return cut(patterns, how)


def place_counts(extent: Extent, size: Sides, step: Sides) -> Array:
    """For each pattern, how many places the window has along each of its sides."""
    if len(size) != len(extent.maxima) or min(*size, *step) < 1:
        raise NnsimError("A window needs a size and a step from 1 on, for each side of the patterns.")
    sizes = np.array(extent.sizes, np.int64).reshape(-1, len(size))
    if len(short := np.flatnonzero((sizes < size).any(axis=1))):
        raise NnsimError(
            f"Pattern {short[0] + 1} is {_spelled(extent.sizes[short[0]])}, smaller than the window of "
            f"{_spelled(size)}. Use a smaller window, or remove the pattern."
        )
    return np.asarray((sizes - size) // step + 1)


def window_counts(patterns: Patterns, how: Cut) -> Array:
    """How many sub-patterns each of the `patterns` gives."""
    if patterns.input_extent is None:
        return np.ones(len(patterns), np.int64)
    return np.asarray(place_counts(patterns.input_extent, how.size, how.step).prod(axis=1))


def cells_of(values: Array, extent: Extent, row: int) -> Array:
    """One pattern by its sides, with the values of a cell along the last axis."""
    shape = *extent.sizes[row], extent.per_cell
    return np.asarray(values[row, : math.prod(shape)].reshape(shape))


def _windows(values: Array, extent: Extent, row: int, size: Sides, step: Sides) -> Array:
    places = sliding_window_view(cells_of(values, extent, row), (*size, extent.per_cell))
    return places[tuple(slice(None, None, each) for each in step)].reshape(-1, math.prod(size) * extent.per_cell)


def first_window(patterns: Patterns, how: Cut) -> Array:
    """The inputs of the first sub-pattern."""
    assert patterns.input_extent
    return cells_of(patterns.inputs, patterns.input_extent, 0)[tuple(map(slice, how.size))].ravel()


def cut(patterns: Patterns, how: Cut) -> Patterns:
    """The sub-patterns of these `patterns`, pattern after pattern and row by row. Cells left over are dropped."""
    inputs, targets = patterns.input_extent, patterns.target_extent
    if inputs is None or not len(patterns):
        return patterns
    counts = window_counts(patterns, how)
    n_targets = math.prod(how.target_size) * targets.per_cell if targets else patterns.n_outputs
    check_pattern_size(int(counts.sum()), math.prod(how.size) * inputs.per_cell + n_targets)
    rows, owners = range(len(patterns)), np.repeat(np.arange(len(patterns)), counts)
    answers = None if patterns.targets is None or targets else patterns.targets[owners]
    if patterns.targets is not None and targets:
        own = place_counts(targets, how.target_size, how.target_step).prod(axis=1)
        if len(odd := np.flatnonzero((own != counts) & (own > 1))):
            warn(
                f"Pattern {odd[0] + 1} has {counts[odd[0]]:,} input windows but {own[odd[0]]:,} target windows. "
                "As in SNNS they are paired by number, not by place. Check the sizes and the steps."
            )
        parts = (_windows(patterns.targets, targets, row, how.target_size, how.target_step) for row in rows)
        answers = np.vstack([part[np.arange(count) % len(part)] for part, count in zip(parts, counts, strict=True)])
    return Patterns(
        freeze(np.vstack([_windows(patterns.inputs, inputs, row, how.size, how.step) for row in rows])),
        answers,
        None if patterns.classes is None else patterns.classes[owners],
        f"{patterns.name}, in windows" if patterns.name else "",
        patterns.redistribution,
        patterns.remap,
        cut=replace(how, counts=tuple(counts.tolist())),
    )


def needs_cutting(network: Network, patterns: Patterns) -> bool:
    """Whether some of these variable-size `patterns` are larger or smaller than the `network`."""
    sides = (patterns.input_extent, network.n_inputs), (patterns.target_extent, network.n_outputs)
    return any(
        extent.per_cell * math.prod(size) != width for extent, width in sides if extent for size in set(extent.sizes)
    )


def cut_for(network: Network, patterns: Patterns, how: SubPatterns | None = None) -> Patterns:
    """The `patterns` as the `network` takes them: those of variable size are cut, by default with a step of 1."""
    if patterns.input_extent is None or not needs_cutting(network, patterns):
        return patterns
    return (how or SubPatterns()).fitted(network, patterns).make(patterns)
