"""Quickprop (Fahlman, 1988), as SNNS computes it."""

from typing import Any

import numpy as np

from nnsim.core.parameters import parameter
from nnsim.formula.typesetting import tex
from nnsim.optimisers.explaining import Change, Equation, Sketch
from nnsim.optimisers.gradient import GradientRule, batch_size
from nnsim.optimisers.rule import FLAT_SPOT, learning_rate, tolerance

_FLAT_SPOT = 0.1  # SNNS has no parameter for it


class Quickprop(GradientRule):
    """Δw = d·S/(P − S): a jump to the vertex of the parabola through the last two slopes (Fahlman, 1988)."""

    title = "Quickprop"
    snns_name = "Quickprop"
    state = "last_change", "last_slope"
    averages = False

    eta: float = learning_rate(0.1)
    mu: float = parameter(2.0, "Greatest growth", "A step is at most this times the last.", 0, 100, symbol="μ", slot=1)
    nu: float = parameter(1e-4, "Decay", "Pulls the weights towards zero.", 0, 1, symbol="ν", slot=2)
    dmax: float = tolerance(slot=3)
    batch: int = batch_size(0)

    def in_role(self, role: str, otherwise: float) -> float:
        return _FLAT_SPOT if role == FLAT_SPOT else super().in_role(role, otherwise)

    def step(self, w: Any, g: Any, state: Any) -> Any:
        last_change, last_slope = state.last_change, state.last_slope
        slope = np.where(state.updates > 0, self.nu * w, 0) - g
        direction = np.sign(last_change)
        still_downhill = (direction * slope < 0) | (direction == 0)
        too_far = direction * (slope - self.mu / (1 + self.mu) * last_slope) <= 0
        # Equal slopes make a straight line, which has no vertex.
        vertex = np.where(last_slope == slope, 0, last_change * slope / (last_slope - slope))
        change = np.where(still_downhill, -self.eta * slope, 0) + np.where(too_far, self.mu * last_change, vertex)
        state.last_change, state.last_slope = change, slope
        return change

    def explain(self, change: Change) -> list[Equation]:
        (d, p), s, direction = change.memory, change.new_memory[1], np.sign(change.memory[0])
        decays = change.updates > 0
        slope = Equation(
            "S",
            r"\nu w - g" if decays else "-g",
            (rf"{tex(self.nu)}\cdot {tex(change.w)} - {tex(change.g)}" if decays else ""),
            s,
        )
        terms = []
        if direction * s < 0 or not direction:
            terms.append((r"-\eta\, S", rf"-{tex(self.eta)}\cdot {tex(s)}"))
        remark = "Without an earlier step there is no parabola yet."
        if direction and direction * (s - self.mu / (1 + self.mu) * p) <= 0:
            terms, remark = (
                [*terms, (r"\mu\, d", rf"{tex(self.mu)}\cdot {tex(d)}")],
                "The vertex is too far, so the last step d grows by μ.",
            )
        elif direction:
            terms.append(
                (r"d\,\frac{S}{P - S}", rf"{tex(d)}\cdot\frac{{{tex(s, False)}}}{{{tex(p, False)} - {tex(s)}}}")
            )
            remark = "Jump to the vertex. d is the last step, and P the last slope."
        formula, filled = (" + ".join(parts) for parts in zip(*terms, strict=True))
        return [slope, Equation(rf"\Delta {change.name}", formula, filled, change.step, remark)]

    def sketch(self, change: Change) -> Sketch | None:
        (d, p), s = change.memory.astype(float), float(change.new_memory[1])
        if not d:
            return None
        places = {"before": -d, "now": 0, "next": change.step}
        reach = max(places.values()) - min(places.values())
        x = np.linspace(min(places.values()) - reach / 2, max(places.values()) + reach / 2, 80)
        parabola = np.polynomial.Polynomial([0, s, (s - p) / d / 2])
        points = {name: (change.w + at, float(parabola(at))) for name, at in places.items()}
        return Sketch(("The first weight", "Error, less now"), (change.w + x, parabola(x)), points)
