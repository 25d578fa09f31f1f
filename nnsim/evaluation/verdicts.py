"""SNNS's three ways to call an answer right, wrong or unknown."""

from typing import ClassVar

import numpy as np

from nnsim.core.arrays import Array
from nnsim.core.parameters import Declared, parameter

RIGHT, WRONG, UNKNOWN = range(3)
VERDICTS = ("right", "wrong", "unknown")


def _bound(default: float, label: str, help: str) -> float:
    return parameter(default, label, help, -1e9, 1e9)


class Bounds(Declared):
    """SNNS calls an answer right, wrong or unknown by three rules. These are their bounds."""

    title: ClassVar[str] = "Bounds of SNNS's verdicts"
    low: float = _bound(0.4, "402040: low", "All outputs but one must be at most this…")
    high: float = _bound(0.6, "402040: high", "…and that one at least this.")
    below: float = _bound(0.1, "Band: below", "An output may lie this far below its target…")
    above: float = _bound(0.1, "Band: above", "…or this far above it.")
    lead: float = _bound(0.0, "Winner: lead", "The highest output must beat the next by more than this…")
    least: float = _bound(0.0, "Winner: least", "…and lie above this.")

    def by_band(self, outputs: Array, targets: Array) -> Array:
        """Right if all `outputs` are near their `targets`, and wrong if none is."""
        outputs, targets = outputs.astype(np.float32), targets.astype(np.float32)
        within = (outputs <= targets + np.float32(self.above)) & (outputs >= targets - np.float32(self.below))
        return np.select([within.all(axis=1), ~within.any(axis=1)], [RIGHT, WRONG], UNKNOWN)

    def by_402040(self, outputs: Array, classes: Array) -> Array:
        """Unknown unless one of the `outputs` is high and all others are low. `classes` are the true ones."""
        outputs = outputs.astype(np.float32)
        is_high = outputs >= np.float32(self.high)
        is_clear = (is_high.sum(axis=1) == 1) & (is_high | (outputs <= np.float32(self.low))).all(axis=1)
        return _judged(outputs, classes, is_clear)

    def by_winner(self, outputs: Array, classes: Array) -> Array:
        """Unknown unless the highest of the `outputs` stands out. `classes` are the true ones."""
        ordered = np.sort(outputs.astype(np.float32), axis=1)
        highest, second = ordered[:, -1], ordered[:, max(ordered.shape[1] - 2, 0)]
        is_clear = (highest > np.float32(self.least)) & (second < highest - np.float32(self.lead)) & (second < highest)
        return _judged(outputs, classes, is_clear)


def _judged(outputs: Array, classes: Array, is_clear: Array) -> Array:
    return np.where(is_clear, np.where(outputs.argmax(axis=1) == classes, RIGHT, WRONG), UNKNOWN)
