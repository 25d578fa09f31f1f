"""A history of any length in bounded memory, with its spikes."""

from dataclasses import dataclass, field

import numpy as np

from nnsim.core.arrays import Array
from nnsim.engine.history import N_COLUMNS

MOST_BUCKETS = 2048


def _empty() -> Array:
    return np.empty((0, N_COLUMNS))


@dataclass(frozen=True, eq=False)
class Curve:
    """The lowest and highest value of each column, per bucket of `stride` epochs."""

    epochs: int = 0
    stride: int = 1
    low: Array = field(default_factory=_empty)
    high: Array = field(default_factory=_empty)
    last: tuple[float, ...] = (np.nan,) * N_COLUMNS

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Curve) and all(
            np.array_equal(mine, vars(other)[name], equal_nan=True) for name, mine in vars(self).items()
        )

    def extended(self, rows: Array) -> Curve:
        if len(rows) == 0:
            return self
        epochs, stride = self.epochs + len(rows), self.stride
        while epochs > stride * MOST_BUCKETS:
            stride *= 2
        # The first new rows may belong in the last old bucket.
        starts = np.union1d([0], np.arange(-self.epochs % stride, len(rows), stride))
        buckets = np.concatenate([np.arange(len(self.low)) * self.stride, self.epochs + starts]) // stride
        merged = np.flatnonzero(np.diff(buckets, prepend=-1))
        low, high = (
            extreme.reduceat(np.vstack([old, np.stack([extreme.reduceat(c, starts) for c in rows.T], axis=1)]), merged)
            for extreme, old in ((np.minimum, self.low), (np.maximum, self.high))
        )
        return Curve(epochs, stride, low, high, tuple(rows[-1].tolist()))

    def points(
        self, column: int, most_buckets: int = MOST_BUCKETS, within: tuple[float, float] = (0, np.inf)
    ) -> tuple[Array, Array]:
        """Epochs and values of a `column` to draw, `within` these epochs and a little beyond.

        A bucket of several epochs is a stroke between its extremes. Neighbours merge until `most_buckets` are left.
        """
        first, end = np.clip(np.array(within) / self.stride + (-2, 2), 0, len(self.low)).astype(int).tolist()
        group = max(1, -(-(end - first) // most_buckets))
        starts = np.arange(first, end, group)
        if group * self.stride == 1 or not len(starts):
            return starts + 1, self.low[starts, column]
        high = np.maximum.reduceat(self.high[:end, column], starts)
        low = np.minimum.reduceat(self.low[:end, column], starts)
        rising = np.gradient(low + high) > 0 if len(low) > 1 else np.zeros(1, bool)
        lasts = np.minimum(np.minimum(starts + group, end) * self.stride, self.epochs)
        epochs = np.stack([starts * self.stride + 1, lasts], axis=1)
        return epochs.ravel(), np.where(rising, [low, high], [high, low]).T.ravel()
