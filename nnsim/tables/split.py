"""How rows are held out, so that they differ from the training rows as the rows to be scored will."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nnsim.core.arrays import Array
from nnsim.patterns.pattern_edits import deal

_FORWARD_SHARE = 0.6  # of a table through time, the latest rows that folds take turns to answer
_GROUP_TURNS = 3
_STRETCHES = 6  # few and long, as errors stay alike for a long time


class Fold(NamedTuple):
    training: Array
    held_out: Array


@dataclass(frozen=True, eq=False)
class Split:
    """Each array has a value per row, and the folds are places in them."""

    strata: Array  # each part gets the same mix of these
    groups: Array  # the rows of one customer, or copies of one row, stay on one side
    moments: Array | None = None  # if the rows run through time

    def __len__(self) -> int:
        return len(self.strata)

    def take(self, rows: Array) -> Split:
        moments = None if self.moments is None else self.moments[rows]
        # Without two moments there is no earlier and later.
        if moments is not None and len(np.unique(moments)) < 2:
            moments = None
        return replace(self, strata=self.strata[rows], groups=self.groups[rows], moments=moments)

    @property
    def n_groups(self) -> int:
        return len(np.unique(self.groups))

    @property
    def blocks(self) -> Array:
        """Rows that are alike by more than chance get one number, and an interval counts them as one case."""
        if self.moments is None:
            return self.groups
        distinct, places = np.unique(self.moments, return_inverse=True)
        return np.asarray(places * _STRETCHES // len(distinct) if len(distinct) >= _STRETCHES else self.groups)

    def _cuts(self, shares: Array) -> list[float]:
        """The moments at which about these shares of the rows have gone by. Rows of one moment stay together."""
        assert self.moments is not None
        distinct, counts = np.unique(self.moments, return_counts=True)
        gone = np.cumsum(counts)[:-1] / len(self)
        return sorted({float(distinct[1 + np.abs(gone - share).argmin()]) for share in shares})

    def _forward(self, start: float, end: float, seed: int) -> list[Fold]:
        """The rows from `start` to before `end`, answered from the earlier rows of other customers."""
        assert self.moments is not None
        earlier = np.flatnonzero(self.moments < start)
        later = np.flatnonzero((self.moments >= start) & (self.moments < end))
        parts = [later]
        # Where the same customers go on buying, they take turns, or no row would be left to learn from.
        if np.isin(self.groups[earlier], self.groups[later]).mean() > 1 / _GROUP_TURNS:
            parts = [later[part] for part in deal(self.strata[later], [1] * _GROUP_TURNS, seed, self.groups[later])]
        folds = [Fold(earlier[~np.isin(self.groups[earlier], self.groups[part])], part) for part in parts]
        return [fold for fold in folds if len(fold.training) and len(fold.held_out)] or [Fold(earlier, later)]

    def hold_out(self, share: float, seed: int) -> list[Fold]:
        """About this share of the rows: the latest, or random ones. Only customers in time take several folds."""
        if self.moments is not None:
            return self._forward(self._cuts(np.array([1 - share]))[0], np.inf, seed)
        return [Fold(*deal(self.strata, [1 - share, share], seed, self.groups))]

    def folds(self, count: int, seed: int, answers_all: bool = True) -> list[Fold]:
        """In time, each stretch is answered from those before it. Without `answers_all`, one fold does for each."""
        if self.moments is None:
            parts = deal(self.strata, [1] * count, seed, self.groups)
            return [Fold(np.delete(np.arange(len(self)), part), part) for part in parts if 0 < len(part) < len(self)]
        cuts, found = self._cuts(1 - _FORWARD_SHARE * np.arange(1, count + 1) / count), []
        for number, (start, end) in enumerate(pairwise([*cuts, np.inf])):
            turns = self._forward(start, end, seed)
            found += turns if answers_all else [turns[number % len(turns)]]
        return found
