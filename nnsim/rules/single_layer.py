"""Rules that train the output units alone. Hidden units, if any, keep their weights."""

from dataclasses import dataclass

from nnsim.engine.signal import Signal
from nnsim.rules.backpropagation import Descent
from nnsim.rules.base import learning_rate


@dataclass(frozen=True)
class Perceptron(Descent):
    """On a wrong 0 add η times the inputs to the weights, on a wrong 1 subtract them; θ moves the other way."""

    title = "Perceptron"
    signal = Signal.OUTPUT_ERROR

    eta: float = learning_rate(1.0)


@dataclass(frozen=True)
class Adaline(Descent):
    """The delta rule on the linear sum: w += η(t − sum)·o. A bounded unit's range is mapped to sums of ±1."""

    title = "Adaline"
    signal = Signal.LINEAR_ERROR

    eta: float = learning_rate(0.01)
