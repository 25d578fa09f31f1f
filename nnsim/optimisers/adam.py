"""Optimisers that divide the gradient by its usual size."""

from typing import Any

import numpy as np

from nnsim.core.parameters import parameter
from nnsim.formula.typesetting import tex
from nnsim.optimisers.explaining import Change, Equation
from nnsim.optimisers.gradient import GradientRule, Optimiser


def _floor() -> float:
    return parameter(1e-8, "Floor", "Keeps the divisor above zero.", 1e-20, 1, symbol="ε")


class RMSprop(Optimiser):
    """Δw = ηg/(√v + ε), with v the running mean of g² (Tieleman and Hinton, 2012)."""

    title = "RMSprop"
    state = ("v",)

    rho: float = parameter(0.9, "Size memory", "How slowly the mean square changes.", 0, 0.99999, symbol="ρ")
    epsilon: float = _floor()

    def step(self, w: Any, g: Any, state: Any) -> Any:
        state.v = self.rho * state.v + (1 - self.rho) * g**2
        return self.eta * g / (np.sqrt(state.v) + self.epsilon)


class Adam(Optimiser):
    """Δw = ηm/(√v + ε), with m and v the corrected running means of g and g² (Kingma and Ba, 2015)."""

    title = "Adam"
    state = "m", "v"

    beta1: float = parameter(0.9, "Slope memory", "How slowly the mean slope changes.", 0, 0.99999, symbol="β₁")
    beta2: float = parameter(0.999, "Size memory", "How slowly its mean square changes.", 0, 0.99999, symbol="β₂")
    epsilon: float = _floor()
    decay: float = parameter(0.0, "Decay", "Pulls the weights towards zero: g becomes g − λw.", 0, 1, symbol="λ")

    def adapted(self, g: Any, state: Any) -> Any:
        state.m = self.beta1 * state.m + (1 - self.beta1) * g
        state.v = self.beta2 * state.v + (1 - self.beta2) * g * g
        # The corrections are the same for every weight, so they are kept out of the division.
        rate = self.eta / (1 - self.beta1 ** (state.updates + 1))
        size = np.sqrt(state.v * (1 / (1 - self.beta2 ** (state.updates + 1))))
        return rate * state.m / (size + self.epsilon)

    def step(self, w: Any, g: Any, state: Any) -> Any:
        return self.adapted(g - self.decay * w, state)

    def explain(self, change: Change) -> list[Equation]:
        g, (m, v), (new_m, new_v) = tex(change.g - self.decay * change.w), change.memory, change.new_memory
        first, second = (tex(1 - beta ** (change.updates + 1)) for beta in (self.beta1, self.beta2))
        return [
            Equation(
                "m'",
                r"\beta_1 m + (1 - \beta_1)\, g",
                rf"{tex(self.beta1)}\cdot {tex(m)} + {tex(1 - self.beta1)}\cdot {g}",
                new_m,
                ("The decay λw has been taken off g." if self.decay else ""),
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


class AdamW(Adam):
    """Adam's step less ηλw: the decay does not pass through the running means (Loshchilov and Hutter, 2019)."""

    title = "AdamW"
    explain = GradientRule.explain

    decay: float = parameter(0.01, "Decay", "Each step takes the share ηλ off a weight.", 0, 1000, symbol="λ")

    def step(self, w: Any, g: Any, state: Any) -> Any:
        return self.adapted(g, state) - self.eta * self.decay * w
