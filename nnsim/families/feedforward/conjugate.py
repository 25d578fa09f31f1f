"""Scaled conjugate gradients (Møller, 1993)."""

from collections.abc import Sequence
from typing import Self

from nnsim.core.parameters import parameter
from nnsim.optimisers.rule import WHOLE_EPOCH, Rule, tolerance


class SCG(Rule):
    """Each epoch jumps to the vertex of a damped parabola along a conjugate direction (Møller, 1993)."""

    title = "Scaled conjugate gradients"
    snns_name = "SCG"
    driver = "feedforward.conjugate_driver"
    state = ("direction",)

    sigma: float = parameter(
        0.01, "Probe", "The distance over which the curvature is measured.", 1e-9, 1, symbol="σ", slot=0
    )
    first_damping: float = parameter(1e-6, "First damping", "It adapts from here.", 1e-20, 1000, symbol="λ", slot=1)
    dmax: float = tolerance(slot=2)
    tolerance: float = parameter(
        1e-8, "Least gain", "The run ends once the share gained stays below this.", 0, 1, slot=3
    )

    @property
    def period(self) -> int:
        return WHOLE_EPOCH

    @classmethod
    def from_snns(cls, values: Sequence[float]) -> Self:
        return cls(values[0] or 1e-4, values[1] or 1e-6, values[2], values[3] or 1e-8)
