"""Schedules. Each is a factor on the step, by the time t since the rule began, counted in spans."""

from collections.abc import Callable
from typing import Any

import numpy as np

CONSTANT = "constant"
_LEAST = 0.01  # so that no step is lost altogether

SCHEDULES: dict[str, Callable[[Any], Any]] = {
    CONSTANT: lambda t: 1,
    "step": lambda t: 0.5 ** np.floor(t),
    "exponential": lambda t: 0.1**t,
    # It starts again after each span (Loshchilov and Hutter, 2017), so that training on still learns.
    "cosine": lambda t: np.maximum(0.5 + 0.5 * np.cos(np.pi * (t - np.floor(t))), _LEAST),
    "warm-up": lambda t: np.clip(t, _LEAST, 1),
}
