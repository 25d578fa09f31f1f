"""Weighs output sums so that they fit rows which they were not trained on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nnsim.model.arrays import Array

_MOST_ROWS = 30_000
_RESTRAINT = 1.0  # in rows' worth of evidence: keeps the weights near 1 in all, and the biases near 0


class Mixture(NamedTuple):
    weights: Array
    biases: Array
    loss: float  # per row


def softmax(sums: Array) -> Array:
    powers = np.exp(sums - sums.max(axis=1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=1, keepdims=True))


def mixture(sums: Sequence[Array], targets: Array, with_biases: bool = True) -> Mixture:
    """Minimises the cross-entropy of the softmax, or for a single output the squared error."""
    from scipy.optimize import minimize

    step = len(targets) // _MOST_ROWS + 1
    parts, targets = np.array([each[::step] for each in sums], np.float64), targets[::step]
    start = np.concatenate([np.full(len(parts), 1 / len(parts)), np.zeros(targets.shape[1])])

    def loss(numbers: Array, restraint: float = _RESTRAINT) -> tuple[float, Array]:
        found = np.einsum("k,krc->rc", numbers[: len(parts)], parts) + numbers[len(parts) :]
        if targets.shape[1] > 1:
            found = softmax(found)
            value = -np.sum(targets * np.log(np.maximum(found, 1e-300)))
        else:
            value, restraint = np.sum((found - targets) ** 2) / 2, restraint * 1e-3
        slope = np.concatenate([np.einsum("krc,rc->k", parts, found - targets), (found - targets).sum(axis=0)])
        return (value + restraint * np.sum((numbers - start) ** 2) / 2) / len(targets), (
            slope + restraint * (numbers - start)
        ) / len(targets)

    bounds = [(0, None)] * len(parts) + [(None, None) if with_biases else (0, 0)] * targets.shape[1]
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return Mixture(best[: len(parts)], best[len(parts) :], loss(best, 0)[0])
