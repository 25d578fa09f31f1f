"""The trials of an experiment, as a project keeps them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from nnsim.core.arrays import Array, freeze

if TYPE_CHECKING:
    from nnsim.project.project import Project

Variant = Mapping[str, Any]  # a value for each factor
CURVE_POINTS = 100


@lru_cache
def marks(epochs: int) -> Array:
    """The epochs at which a trial's curve is kept."""
    return freeze(np.unique(np.linspace(1, max(epochs, 1), CURVE_POINTS).round().astype(int)))


@dataclass(frozen=True)
class Trial:
    variant: Variant
    number: int
    planned: int  # epochs
    epochs: int
    reached: int  # the epoch that met the goal, or else got every pattern right; 0 for none
    diverged: bool
    sse: float  # these four are of the final weights
    mse: float
    accuracy: float
    validation_mse: float
    links: int
    seconds: float
    curve: list[float]  # the SSE at `marks(planned)`


@dataclass(frozen=True)
class Experiment:
    project: Project  # the network, sets, rule and settings that the trials started from
    trials: list[Trial]
    size: int  # how many there will be
    variants: Sequence[Variant]
    population: int = 0  # of a genetic search
