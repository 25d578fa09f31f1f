"""Tries ways of training on the folds of a table."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from nnsim.autofit.members import Attempt, Member, sums_of
from nnsim.autofit.wide import Stopped
from nnsim.core.arrays import Array, freeze
from nnsim.network.network import Network
from nnsim.patterns.patterns import Patterns
from nnsim.tables.split import Fold

Way = Callable[[Attempt], Member]
FOLDS, FOLDS_IN_TIME = 5, 4


class Clock(NamedTuple):
    """Places among the inputs."""

    levels: Sequence[int] = ()  # those that run with time
    trend: tuple[int, int] | None = None  # the time itself, and how far a row lies beyond the training rows
    seasons: Sequence[int] = ()  # those that give the place in the year
    series: Sequence[slice] = ()  # for each column that may name the series, such as the shops, its one-of-n inputs


NO_CLOCK = Clock()


@dataclass(frozen=True)
class Search:
    patterns: Patterns
    folds: list[Fold]
    clock: Clock | None  # if the folds go forward in time
    seed: int
    pool: ThreadPoolExecutor
    check: Callable[[], object]
    noise: float = 1.0

    def attempt(self, number: int) -> Attempt:
        fold = self.folds[number]
        training, held_out = self.patterns.take(fold.training), self.patterns.take(fold.held_out)
        if self.clock and (timed := list(self.clock.levels)):
            # As when scoring, later rows count as at the last moment that was trained on.
            inputs = held_out.inputs.copy()
            inputs[:, timed] = np.minimum(inputs[:, timed], training.inputs[:, timed].max(axis=0))
            held_out = held_out.changed(inputs=freeze(inputs))
        return Attempt(training, held_out, self.seed * FOLDS + number, self.check, self.noise)

    @property
    def whole(self) -> Attempt:
        return Attempt(self.patterns, self.patterns.take([0]), self.seed, self.check, self.noise)

    @property
    def held_out_rows(self) -> Array:
        return np.concatenate([fold.held_out for fold in self.folds])

    @property
    def targets(self) -> Array:
        assert self.patterns.targets is not None
        return self.patterns.targets[self.held_out_rows]

    def seeing(self, way: Way, sees_time: bool = True, sees_seasons: bool = True) -> Way:
        """No member sees how far ahead a row is, as no training row shows what that does."""
        if self.clock is None:
            return way
        scale = np.ones(self.patterns.n_inputs)
        scale[list(self.clock.levels)], scale[list(self.clock.seasons)] = sees_time, sees_seasons
        if self.clock.trend:
            scale[self.clock.trend[1]] = 0
        return partial(Attempt.scaled, scale=scale, way=way)

    def tried(self, ways: Sequence[Way], done: Callable[[], object] = lambda: None) -> list[list[Member]]:
        """Train each of the `ways` on each fold. A way that the user has stopped gives no members."""
        attempts = [self.attempt(number) for number in range(len(self.folds))]
        waiting = [[self.pool.submit(way, each) for each in attempts] for way in ways]
        for futures in waiting:
            for future in futures:
                future.add_done_callback(lambda _: done())
        try:
            return [
                []
                if any(isinstance(each.exception(), Stopped) for each in futures)
                else [each.result() for each in futures]
                for futures in waiting
            ]
        finally:
            for future in chain(*waiting):
                future.cancel()

    def drifts(self, linears: list[Member]) -> list[Array]:
        """Per fold, what the linear member's trend would add for the held-out rows if it went on."""
        assert self.clock and self.clock.trend
        times, found = self.patterns.inputs[:, self.clock.trend[0]], []
        for fold, member in zip(self.folds, linears, strict=True):
            ahead = np.maximum(times[fold.held_out] - times[fold.training].max(), 0)
            found.append(ahead[:, None] * slopes(member.network, self.clock.trend[0]))
        return found


def slopes(linear: Network, place: int) -> Array:
    return np.asarray(linear.weights[linear.links.source == place])


def stacked(members: list[Member]) -> Array:
    return np.vstack([each.sums for each in members])


def mixed_sums(members: list[tuple[Network, float]], patterns: Patterns) -> Array:
    sums = np.zeros((len(patterns), patterns.n_outputs))
    for network, share in members:
        if share:
            sums += share * sums_of(network, patterns)
    return sums
