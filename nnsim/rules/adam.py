"""Adam (Kingma and Ba, 2015)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nnsim.model.parameters import parameter
from nnsim.rules.base import Rule, learning_rate


@dataclass(frozen=True)
class Adam(Rule):
    """After every N patterns, w += η·m/(√v + ε), with m and v the corrected running means of g and g²."""

    title = "Adam"
    n_memories = 2
    averages = True

    eta: float = learning_rate(0.01)
    batch: int = parameter(32, "Batch size", "Patterns per weight change.", 1, 10**9, symbol="N")
    beta1: float = parameter(0.9, "Slope memory", "How slowly the mean slope changes.", 0, 0.99999, symbol="β₁")
    beta2: float = parameter(0.999, "Size memory", "How slowly its mean square changes.", 0, 0.99999, symbol="β₂")
    epsilon: float = parameter(1e-8, "Floor", "Keeps the divisor above zero.", 1e-20, 1, symbol="ε")
    decay: float = parameter(0.0, "Decay", "Pulls the weights towards zero: g becomes g − λw.", 0, 1, symbol="λ")

    @property
    def period(self) -> int:
        return self.batch

    def step(self, w: Any, g: Any, updates: Any, memory: Any) -> tuple[Any, ...]:
        g = g - self.decay * w
        mean = self.beta1 * memory[0] + (1 - self.beta1) * g
        square = self.beta2 * memory[1] + (1 - self.beta2) * g * g
        rate = self.eta / (1 - self.beta1 ** (updates + 1))
        size = np.sqrt(square * (1 / (1 - self.beta2 ** (updates + 1))))
        return w + rate * mean / (size + self.epsilon), mean, square
