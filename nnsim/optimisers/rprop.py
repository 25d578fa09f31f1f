"""Resilient propagation (Riedmiller and Braun, 1993): only the sign of the slope counts."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np

from nnsim.core.parameters import parameter
from nnsim.formula.typesetting import tex
from nnsim.network.losses import USUAL
from nnsim.network.network import Network
from nnsim.optimisers.explaining import Change, Equation, Sketch
from nnsim.optimisers.gradient import GradientRule, batch_size

_SMALLEST_STEP = 1e-6


class Rprop(GradientRule):
    """Δw = sign(g)·s. The size s grows while the sign holds; a flip shrinks it and rests (Riedmiller, 1994)."""

    title = "Rprop"
    snns_name: ClassVar[str | None] = "Rprop"
    state = "last_change", "size"
    averages = False

    delta0: float = parameter(
        0.1, "First step", "The step size to start with.", _SMALLEST_STEP, 1000, symbol="Δ₀", slot=0
    )
    delta_max: float = parameter(
        50.0, "Largest step", "No step grows past this.", _SMALLEST_STEP, 1e6, symbol="Δmax", slot=1
    )
    decay: float = parameter(0.0, "Decay", "Pulls the weights towards zero.", 0, 1000, symbol="λ", slot=2)
    eta_plus: float = parameter(1.2, "Growth", "Factor while the slope keeps its sign.", 1, 10, symbol="η⁺")
    eta_minus: float = parameter(0.5, "Shrinkage", "Factor when the sign flips.", 0, 1, symbol="η⁻")
    batch: int = batch_size(0)

    def adapt(self, w: Any, g: Any, state: Any) -> tuple[Any, Any]:
        """Set the new step size. Gives the direction downhill, and whether it has flipped."""
        downhill = np.sign(g - self.decay * w)
        agreement = downhill * state.last_change
        size = np.where(state.size == 0, np.minimum(self.delta0, self.delta_max), state.size)
        size = np.where(agreement > 0, np.minimum(size * self.eta_plus, self.delta_max), size)
        state.size = np.where(agreement < 0, np.maximum(size * self.eta_minus, _SMALLEST_STEP), size)
        return downhill, agreement < 0

    def step(self, w: Any, g: Any, state: Any) -> Any:
        downhill, flipped = self.adapt(w, g, state)
        # On a slope of exactly 0, SNNS repeats the last step.
        state.last_change = np.where(flipped, 0, np.where(downhill == 0, state.last_change, downhill * state.size))
        return state.last_change

    def _explain_size(self, change: Change) -> tuple[Equation, bool]:
        """Explain the new step size, and say whether the gradient's sign has flipped."""
        (last, old), new = change.memory, change.new_memory[1]
        agreement = np.sign(change.g - self.decay * change.w) * last
        if not agreement:
            return Equation(
                "s'", "s" if old else r"\Delta_0", "", new, "There is no last direction to compare with."
            ), False
        if agreement > 0:
            filled = rf"\min({tex(self.eta_plus)}\cdot {tex(old)}, {tex(self.delta_max)})"
            return Equation(
                "s'", r"\min(\eta^+ s, \Delta_{\max})", filled, new, "The sign holds, so the step size s grows."
            ), False
        return Equation(
            "s'",
            r"\eta^- s",
            rf"{tex(self.eta_minus)}\cdot {tex(old)}",
            new,
            "The sign has flipped, so the step size s shrinks.",
        ), True

    def _explain_flip(self, change: Change) -> Equation:
        return Equation(rf"\Delta {change.name}", "", "", change.step, "The weight rests for this epoch.")

    def explain(self, change: Change) -> list[Equation]:
        size, flipped = self._explain_size(change)
        formula = r"\mathrm{sign}(g - \lambda w)\, s'" if self.decay else r"\mathrm{sign}(g)\, s'"
        step = Equation(
            rf"\Delta {change.name}", formula, rf"{tex(np.sign(change.step))}\cdot {tex(size.result)}", change.step
        )
        return [size, self._explain_flip(change) if flipped else step]

    def sketch(self, change: Change) -> Sketch | None:
        new = float(change.new_memory[1])
        sizes = {"last": (0, float(change.memory[1]) or new), "now": (1, new)}
        sizes |= {
            "if the sign holds": (2, min(new * self.eta_plus, self.delta_max)),
            "if it flips": (2, new * self.eta_minus),
        }
        epochs, values = np.array(
            [sizes[name] for name in ("last", "now", "if the sign holds", "now", "if it flips")]
        ).T
        points = {name: (float(change.updates + epoch), size) for name, (epoch, size) in sizes.items()}
        return Sketch(("Epoch", "First weight's step size"), (change.updates + epochs, values), points)

    @classmethod
    def from_snns(cls, values: Sequence[float]) -> Self:
        decay = 10.0 ** -values[2] if values[2] else 0.0
        return super().from_snns([values[0] or 0.001, values[1] or 2.0, decay, *values[3:]])


class RpropBacktracking(Rprop):
    """Rprop as first published: a flip of the sign also undoes the last step (Riedmiller and Braun, 1993)."""

    title = "Rprop with backtracking"
    snns_name = None

    def step(self, w: Any, g: Any, state: Any) -> Any:
        downhill, flipped = self.adapt(w, g, state)
        undoing, state.last_change = -state.last_change, np.where(flipped, 0, downhill * state.size)
        return np.where(flipped, undoing, state.last_change)

    def _explain_flip(self, change: Change) -> Equation:
        step = rf"\Delta {change.name}"
        return Equation(
            step, rf"-{step}^{{\mathrm{{old}}}}", f"-{tex(change.memory[0])}", change.step, "The last step is undone."
        )


_OUTPUTS_FOR = {
    "two classes": ("logistic", {"Act_Logistic"}),
    "many classes": ("softmax", {"Act_Softmax", "Act_TrueSoftmax"}),
}


class RpropMAP(Rprop):
    """Rprop whose decay is now and then estimated from the data, as (weights / Σw²)·error / patterns (SNNS)."""

    title = "Rprop with estimated decay"
    snns_name = "RpropMAP"
    driver = "feedforward.bayesian_driver"
    batch: ClassVar[int] = 0  # type: ignore[misc]
    loss: ClassVar[str] = USUAL  # type: ignore[misc]

    interval: int = parameter(20, "Interval", "Epochs from one estimate to the next; 0 for none.", 0, 10**9, slot=3)
    error: str = parameter(
        "squares", "Error", "For classes the curve shows the cross-entropy.", choices=("squares", *_OUTPUTS_FOR), slot=4
    )

    def unmet_need(self, network: Network) -> str:
        found = set(network.units.activation[network.output_units].tolist())
        kind, allowed = _OUTPUTS_FOR.get(self.error, ("", found))
        return super().unmet_need(network) or (f"needs {kind} outputs for {self.error}" if not found <= allowed else "")
