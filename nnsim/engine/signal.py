"""The error signals that a rule can learn from."""

from enum import Enum


class Signal(Enum):
    GRADIENT = "backpropagated"
    OUTPUT_ERROR = "target less output, at the outputs only"
    LINEAR_ERROR = "target less the linear sum, at the outputs only"
