"""Ramps: fixed units that each rise from 0 to 1 over one stretch of one input.

Behind them a network can follow any curve and any threshold, which is where trees are otherwise ahead (Gorishniy,
Rubachev and Babenko, 2022).
"""

from typing import NamedTuple

import numpy as np

from nnsim.core.arrays import Array, freeze
from nnsim.patterns.patterns import Patterns

_SAMPLE = 20_000  # rows
_QUANTILES, _AT_QUANTILES = 16, 300  # the most ramps between quantiles for one input, and for all
_MOST_STEPS, _MOST_CLASSES = 24, 32
_NARROWEST = 0.005  # standard deviations; a steeper ramp would magnify float32's rounding
_REACH = 3  # standard deviations each way, for the ramp that stands for the input as a whole
_WHOLE_VECTORS = 16


class Ramps(NamedTuple):
    """Each array has a number for each ramp."""

    source: Array  # its input
    slope: Array
    bias: Array
    height: Array  # the factor with which it is trained on
    mean: Array
    relevance: Array  # from 0 to 1: how much its input tells on its own, against the one that tells most

    def levels(self, inputs: Array) -> Array:
        """Each ramp's output for each row of `inputs`."""
        levels = inputs[:, self.source] * self.slope
        levels += self.bias
        return np.asarray(np.clip(levels, 0, 1, out=levels))

    def coded(self, patterns: Patterns, scale: Array) -> Patterns:
        """The `patterns` with the ramps as inputs, centred and multiplied by their `scale`."""
        levels = self.levels(patterns.inputs)
        levels -= self.mean
        levels *= scale.astype(np.float32)
        return Patterns(freeze(levels), patterns.targets)


def _thresholds(values: Array, targets: Array) -> tuple[Array, float]:
    """Where the `targets` change with these `values` by more than chance, and the share of variance explained."""
    from sklearn.tree import DecisionTreeRegressor

    count, width = targets.shape
    least = (8 + 2 * width**0.5) / count * float(targets.var(axis=0).mean()) / (width**0.5 if width > 2 else 1)
    tree = DecisionTreeRegressor(
        max_leaf_nodes=_MOST_STEPS + 1, min_samples_leaf=5, min_impurity_decrease=least, random_state=0
    )
    nodes = tree.fit(values[:, None], targets).tree_
    is_leaf = nodes.children_left < 0
    left = nodes.impurity[is_leaf] @ nodes.n_node_samples[is_leaf] / count
    return nodes.threshold[~is_leaf], float(max(1 - left / max(nodes.impurity[0], 1e-300), 0))


def _stretches(values: Array, distinct: Array, thresholds: Array, n_quantiles: int) -> list[tuple[float, float, float]]:
    """The start, the end and the height of each ramp for an input with these `values`."""
    if len(distinct) == 2:
        return [(distinct[0], distinct[1], distinct[1] - distinct[0])]
    first, middle, third = np.quantile(values, [0.25, 0.5, 0.75])
    spread = max((third - first) / 1.35, values.std() / 4) if third > first else values.std()
    knots = np.unique(np.quantile(values, np.linspace(0, 1, n_quantiles + 1)))
    if len(knots) < n_quantiles // 2:  # one value is so common that it takes most quantiles
        knots = np.union1d(knots, np.quantile(distinct, np.linspace(0, 1, n_quantiles // 2 + 1)))
    above = distinct.searchsorted(thresholds).clip(1, len(distinct) - 1)
    starts, ends = np.append(knots[:-1], distinct[above - 1]), np.append(knots[1:], distinct[above])
    widening = np.maximum(_NARROWEST * values.std() - (ends - starts), 0) / 2
    whole = middle - _REACH * spread, middle + _REACH * spread, 2.0 * _REACH
    return [whole, *((start, end, 1.0) for start, end in zip(starts - widening, ends + widening, strict=True))]


def ramps_for(patterns: Patterns) -> Ramps | None:
    """Ramps between the quantiles of each input, and steep ones where the target jumps. None if no input varies."""
    assert patterns.targets is not None
    step = len(patterns) // _SAMPLE + 1
    inputs, targets = patterns.inputs[::step], patterns.targets[::step].astype(np.float64)
    targets = targets[
        :, np.argsort(-targets.var(axis=0), kind="stable")[: 1 if targets.shape[1] == 2 else _MOST_CLASSES]
    ]
    targets = targets / (targets.std() or 1)
    levels = [np.unique(values).astype(np.float64) for values in inputs.T]
    n_quantiles = int(np.clip(_AT_QUANTILES // max(sum(len(each) > 2 for each in levels), 1), 4, _QUANTILES))
    found = []
    for source, (values, distinct) in enumerate(zip(inputs.T, levels, strict=True)):
        if len(distinct) > 1:
            thresholds, told = _thresholds(values, targets)
            stretches = _stretches(values.astype(np.float64), distinct, thresholds, n_quantiles)
            found += [(source, *each, told) for each in stretches]
    if not found:
        return None
    # A few are repeated, so that the engine can take the ramps of each target as whole vectors.
    source, start, end, height, told = np.resize(found, (len(found) + -len(found) % _WHOLE_VECTORS, 5)).T
    slope, bias = (1 / (end - start)).astype(np.float32), (start / (start - end)).astype(np.float32)
    ramps = Ramps(source.astype(np.intp), slope, bias, height, np.zeros(0), told / (told.max() or 1))
    return ramps._replace(mean=ramps.levels(inputs[:: len(inputs) // 5000 + 1]).mean(axis=0))
