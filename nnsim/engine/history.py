"""The record of a run."""

from dataclasses import dataclass
from enum import IntEnum

from nnsim.core.arrays import Array
from nnsim.errors import counted
from nnsim.network.network import Network

# The columns of a history, which has a row per epoch. NaN stands for "does not apply".
SSE, ACCURACY, CROSS_ENTROPY, VALIDATION_SSE, VALIDATION_ACCURACY, VALIDATION_CROSS_ENTROPY = range(6)
N_COLUMNS = 6


class Stop(IntEnum):
    RUNNING = 0
    EPOCHS = 1
    GOAL = 2
    PATIENCE = 3
    DIVERGED = 4
    FINISHED = 5
    CONVERGED = 6

    def describe(self, epochs: int, best_epoch: int) -> str:
        done = counted(epochs, "epoch")
        return {
            Stop.RUNNING: f"Paused after {done}.",
            Stop.EPOCHS: f"Trained for {done}.",
            Stop.FINISHED: f"The rule has finished after {done}.",
            Stop.CONVERGED: f"Converged after {done}: every pattern is answered correctly.",
            Stop.GOAL: f"Reached the error goal after {done}.",
            Stop.PATIENCE: f"Stopped improving after {done}. Kept the weights of epoch {best_epoch:,}.",
            Stop.DIVERGED: f"Training diverged in epoch {epochs + 1:,}. Kept the last finite weights. "
            "Lower the learning rate, or scale the inputs.",
        }[self]


@dataclass(frozen=True, repr=False)
class Run:
    network: Network
    history: Array
    stop: Stop
    best_epoch: int  # counted from 1; 0 without patience
    n_patterns: int  # per epoch

    def __repr__(self) -> str:
        return f"<Run: {self.message}{f' SSE {self.sse[-1]:.6g}.' if self.epochs else ''}>"

    @property
    def epochs(self) -> int:
        return len(self.history)

    @property
    def sse(self) -> Array:
        """Σ(t − o)² per epoch, summed while training, as SNNS counts it."""
        return self.history[:, SSE]

    @property
    def mse(self) -> Array:
        return self.sse / self.n_patterns

    @property
    def accuracy(self) -> Array:
        return self.history[:, ACCURACY]

    @property
    def cross_entropy(self) -> Array:
        return self.history[:, CROSS_ENTROPY]

    @property
    def validation_sse(self) -> Array:
        return self.history[:, VALIDATION_SSE]

    @property
    def validation_accuracy(self) -> Array:
        return self.history[:, VALIDATION_ACCURACY]

    @property
    def diverged(self) -> bool:
        return self.stop is Stop.DIVERGED

    @property
    def message(self) -> str:
        return self.stop.describe(self.epochs, self.best_epoch)
