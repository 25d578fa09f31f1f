"""Rules that train the output units alone. Hidden units, if any, keep their weights."""

from typing import ClassVar

from nnsim.engine.signal import Signal
from nnsim.network.losses import USUAL
from nnsim.optimisers.backpropagation import Descent
from nnsim.optimisers.rule import learning_rate


class Perceptron(Descent):
    """Δw = η(t − output)·o for an input o; the threshold θ moves the other way (Rosenblatt, 1958)."""

    title = "Perceptron"
    signal = Signal.OUTPUT_ERROR
    converges = True
    loss: ClassVar[str] = USUAL  # type: ignore[misc]

    eta: float = learning_rate(1.0)


class Adaline(Descent):
    """Δw = η(t − sum)·o (Widrow and Hoff, 1960). A bounded unit's range is mapped to sums of ±1."""

    title = "Adaline"
    signal = Signal.LINEAR_ERROR
    loss: ClassVar[str] = USUAL  # type: ignore[misc]

    eta: float = learning_rate(0.01)
