"""Adam (Kingma and Ba, 2015)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nnsim.model.parameters import parameter
from nnsim.rules.base import Rule, learning_rate
from nnsim.rules.explaining import Change, Equation, tex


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

    def explain(self, change: Change) -> list[Equation]:
        g, (m, v), (new_m, new_v) = tex(change.g - self.decay * change.w), change.memory, change.new_memory
        first, second = (tex(1 - beta ** (change.updates + 1)) for beta in (self.beta1, self.beta2))
        return [
            Equation(
                "m'",
                r"\beta_1 m + (1 - \beta_1)\, g",
                rf"{tex(self.beta1)}\cdot {tex(m)} + {tex(1 - self.beta1)}\cdot {g}",
                new_m,
                ("g is less the decay λw." if self.decay else ""),
            ),
            Equation(
                "v'",
                r"\beta_2 v + (1 - \beta_2)\, g^2",
                rf"{tex(self.beta2)}\cdot {tex(v)} + {tex(1 - self.beta2)}\cdot ({g})^2",
                new_v,
            ),
            Equation(
                rf"\Delta {change.name}",
                r"\eta\,\frac{m' / (1 - \beta_1^n)}{\sqrt{v' / (1 - \beta_2^n)} + \varepsilon}",
                rf"{tex(self.eta)}\cdot\frac{{{tex(new_m)} / {first}}}"
                rf"{{\sqrt{{{tex(new_v)} / {second}}} + {tex(self.epsilon)}}}",
                change.step,
            ),
        ]
