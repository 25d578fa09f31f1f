"""Weighs output sums so that they fit rows which they were not trained on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nnsim.core.arrays import Array

_MOST_ROWS = 30_000
_USUAL_SPREAD = 1.5


class Mixture(NamedTuple):
    weights: Array
    biases: Array
    loss: float  # per row


def softmax(sums: Array) -> Array:
    powers = np.exp(sums - sums.max(axis=1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=1, keepdims=True))


def mixture(
    sums: Sequence[Array],
    targets: Array,
    with_biases: bool = True,
    noise: float = 1.0,
    offset: Array | None = None,
    most: Sequence[float | None] | None = None,
    restraint: float = 1.0,
) -> Mixture:
    """Minimises the cross-entropy of the softmax, or for a single output the squared error, in units of `noise`.

    The `offset` is added to the weighted sums. Each weight lies between 0 and its place in `most`. A `restraint`
    keeps a few rows from making the mixture too sure.
    """
    from scipy.optimize import minimize

    step = len(targets) // _MOST_ROWS + 1
    parts, targets = np.array([each[::step] for each in sums], np.float64), targets[::step].astype(np.float64)
    fixed = 0 if offset is None else offset[::step]
    start = np.concatenate([np.full(len(parts), 1 / len(parts)), np.zeros(targets.shape[1])])
    stiffness = np.full(len(start), restraint * 1e-3)
    if targets.shape[1] > 1:
        # Before any evidence, log-odds are taken to spread by about 1.5, however sure of itself a member is.
        # The log-odds of two classes are the difference of their sums, which has twice the variance of one.
        spreads = 2 * (parts - parts.mean(axis=1, keepdims=True)).var(axis=2, ddof=1).mean(axis=1)
        stiffness = restraint * np.append(len(parts) * spreads / _USUAL_SPREAD**2, np.ones(targets.shape[1]))
    centre = start if targets.shape[1] == 1 else np.zeros(len(start))

    def loss(numbers: Array, stiffness: Array = stiffness) -> tuple[float, Array]:
        found = np.einsum("k,krc->rc", numbers[: len(parts)], parts) + numbers[len(parts) :] + fixed
        if targets.shape[1] > 1:
            found = softmax(found)
            value = -np.sum(targets * np.log(np.maximum(found, 1e-300)))
            # In float32 two shares need not add up to exactly 1.
            errors = found * targets.sum(axis=1, keepdims=True) - targets
        else:
            value, errors = np.sum((found - targets) ** 2) / 2, found - targets
        slope = np.concatenate([np.einsum("krc,rc->k", parts, errors), errors.sum(axis=0)])
        value = value / noise + stiffness @ (numbers - centre) ** 2 / 2
        return value / len(targets), (slope / noise + stiffness * (numbers - centre)) / len(targets)

    bounds = [(0, each) for each in most or [None] * len(parts)]
    free = [(None, None) if with_biases else (0, 0)] * targets.shape[1]
    best = minimize(
        loss, start, jac=True, method="L-BFGS-B", bounds=[*bounds, *free], options={"ftol": 1e-12, "gtol": 1e-7}
    ).x
    return Mixture(best[: len(parts)], best[len(parts) :], loss(best, 0 * stiffness)[0])


def biases_for_means(sums: Array, targets: Array) -> Array:
    """With these added to the sums, each output's mean is that of its targets."""
    means = targets.mean(axis=0, dtype=np.float64)
    if len(means) == 1:
        return np.asarray(means - sums.mean(axis=0))
    # A class that no row has is taken to be rarer than one row.
    means, biases = np.where(means > 0, means, 0.5 / len(targets)), np.zeros(len(means))
    for _ in range(100):
        step = np.log(means / np.maximum(softmax(sums + biases).mean(axis=0), 1e-300))
        biases += step
        if np.ptp(step) < 1e-6:
            break
    return biases
