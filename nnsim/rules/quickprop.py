"""Quickprop (Fahlman, 1988), as SNNS computes it."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from nnsim.model.parameters import parameter
from nnsim.rules.base import WHOLE_EPOCH, Rule, learning_rate, tolerance


@dataclass(frozen=True)
class Quickprop(Rule):
    """After each epoch, jump to the vertex of the parabola through the last two slopes: d·S/(P − S)."""

    title = "Quickprop"
    snns_name = "Quickprop"
    n_memories = 2
    flat_spot: ClassVar[float] = 0.1

    eta: float = learning_rate(0.1)
    mu: float = parameter(2.0, "Greatest growth", "A step is at most this times the last.", 0, 100, symbol="μ", slot=1)
    nu: float = parameter(1e-4, "Decay", "Pulls the weights towards zero.", 0, 1, symbol="ν", slot=2)
    dmax: float = tolerance(slot=3)

    @property
    def period(self) -> int:
        return WHOLE_EPOCH

    def step(self, w: Any, g: Any, updates: Any, memory: Any) -> tuple[Any, ...]:
        last_change, last_slope = memory
        slope = np.where(updates > 0, self.nu * w, 0) - g
        direction = np.sign(last_change)
        still_downhill = (direction * slope < 0) | (direction == 0)
        too_far = direction * (slope - self.mu / (1 + self.mu) * last_slope) <= 0
        # Equal slopes make a straight line, which has no vertex.
        vertex = np.where(last_slope == slope, 0, last_change * slope / (last_slope - slope))
        change = np.where(still_downhill, -self.eta * slope, 0) + np.where(too_far, self.mu * last_change, vertex)
        return w + change, change, slope
