"""What a model achieved on rows that it had not learned from, as a project keeps it.

The saved model has learned from all rows, so these results cannot be worked out again from it.
"""

import hashlib
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from nnsim.core.arrays import Array
from nnsim.network.network import Network


class Estimate(NamedTuple):
    """A figure with its 95% interval."""

    value: float
    low: float
    high: float


Estimates = dict[str, Estimate]
LEVEL = 0.9  # the share of the true values that a predicted quantity's interval is to hold


class Ranges(NamedTuple):
    """How far `below` and `above` an answer its interval reaches, for answers `at` some levels."""

    at: tuple[float, ...]
    below: tuple[float, ...]
    above: tuple[float, ...]
    widening: tuple[float, ...] = ()  # a weight for each input, and a constant, for the logarithm of a factor on both
    coverage: float = 0  # on rows that the bounds were not taken from

    def factors(self, inputs: Array) -> Array:
        """How much wider than usual the interval is for each row of `inputs`."""
        if not self.widening:
            return np.ones(len(inputs))
        return np.asarray(np.exp(np.clip(inputs @ np.array(self.widening[:-1]) + self.widening[-1], -2, 2)))

    def around(self, answers: Array, inputs: Array) -> tuple[Array, Array]:
        """The intervals' lower and upper ends."""
        low, high = (np.interp(answers, self.at, each) * self.factors(inputs) for each in (self.below, self.above))
        return answers + low, answers + high


class Effect(NamedTuple):
    """The mean answer if all rows had each of some `values` in a column, or each of some categories' `names`."""

    column: str
    values: tuple[float, ...]
    names: tuple[str, ...]
    shares: tuple[float, ...]  # of the rows, at or around each
    answers: tuple[tuple[float, ...], ...]  # for each: the probability of each class, or the quantity


def digest_of(network: Network) -> str:
    """Changes with whatever changes the answers."""
    digest = hashlib.sha256(repr([network.units.activation.tolist(), network.units.output.tolist()]).encode())
    for column in (network.weights, network.biases, network.links.source, network.links.target, network.units.role):
        digest.update(np.ascontiguousarray(column).data)
    return digest.hexdigest()[:16]


@dataclass(frozen=True, eq=False)
class Assessment:
    target: str
    name: str  # of the rows, such as "the latest 120 rows"
    reason: str  # how the rows were split, and why
    classes: tuple[str, ...]  # empty for a quantity
    actual: Array  # per row: the number of its class, or its quantity
    answers: Array  # per row: the probability of each class, or the quantity predicted
    rows: Array | None  # of the table; None once neighbours are pooled, so that no row can be told
    blocks: Array | None  # per row; rows of one block are not independent
    estimates: Estimates
    fold_figures: tuple[dict[str, float], ...] = ()
    comparisons: dict[str, Estimates] = field(
        default_factory=dict
    )  # such as without a column that gives the target away
    importance: dict[str, float] = field(default_factory=dict)
    is_held_out: bool = True
    digest: str = ""  # of the network that this speaks for
    ranges: Ranges | None = None  # for a quantity
    effects: dict[str, Effect] = field(default_factory=dict)  # kept once the rows are gone

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Assessment) and all(
            np.array_equal(mine, vars(other)[name])
            if isinstance(mine, np.ndarray)
            else repr(mine) == repr(vars(other)[name])
            for name, mine in vars(self).items()
        )

    def take(self, places: Array) -> Assessment:
        """The figures stay as they were measured."""
        rows, blocks = (None if each is None else each[places] for each in (self.rows, self.blocks))
        return replace(self, actual=self.actual[places], answers=self.answers[places], rows=rows, blocks=blocks)
