"""The losses that a gradient can descend. Each is one output's share, for the output o and its target t."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from nnsim.formula.derivatives import derivative
from nnsim.formula.graph import Formula, as_number, variable

USUAL = "usual"  # the cross-entropy for softmax outputs, and otherwise the squared error


@dataclass(frozen=True)
class Loss:
    name: str
    function: Callable[[Any, Any], Any]

    @cached_property
    def value(self) -> Formula:
        return as_number(self.function(variable("o"), variable("t")))

    @cached_property
    def error(self) -> Formula:
        """The downhill slope by the output, which backpropagation starts from."""
        return as_number(-derivative(self.value, "o"))


SQUARED = Loss("squared", lambda o, t: 0.5 * (t - o) ** 2)
ABSOLUTE = Loss("absolute", lambda o, t: np.abs(t - o))
# Its slope cancels that of a logistic or a softmax output, so the kernels take δ = t − o and never divide by 0.
CROSS_ENTROPY = Loss("cross-entropy", lambda o, t: -t * np.log(o) - (1 - t) * np.log(1 - o))
SOFTMAX_ENTROPY = Loss("cross-entropy", lambda o, t: -t * np.log(o))  # what it is for outputs that add up to 1

LOSSES = {each.name: each for each in (SQUARED, CROSS_ENTROPY, ABSOLUTE)}
