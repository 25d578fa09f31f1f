"""A network's outputs for some patterns, as an SNNS result file holds them."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from nnsim.core.arrays import Array
from nnsim.core.parameters import Declared, parameter
from nnsim.errors import NnsimError, counted
from nnsim.evaluation.prediction import Predictor
from nnsim.evaluation.scores import Scores
from nnsim.network.network import Network, Role, Units
from nnsim.patterns.patterns import Patterns


class Extract(Declared):
    """Which patterns a result file holds, and what it holds of each besides the outputs."""

    title: ClassVar[str] = "Export results"
    first: int = parameter(1, "First pattern", "Counted from 1.", 1, 10**9)
    last: int = parameter(0, "Last pattern", "0 is the last of the set.", 0, 10**9, zero="last")
    with_inputs: bool = parameter(False, "With the inputs", "A table always has them.")
    with_targets: bool = parameter(True, "With the targets", "Results cannot be judged without them.")

    def rows(self, count: int) -> Array:
        """The rows that are wanted of so many patterns."""
        last = self.last or count
        if count and not self.first <= last <= count:
            raise NnsimError(
                f"There are {counted(count, 'pattern')}, so none from {self.first:,} to {last:,}. Choose another range."
            )
        return np.arange(self.first - 1, min(last, count))


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """Each array has a row per pattern, or per sub-pattern."""

    outputs: Array
    targets: Array | None
    inputs: Array | None
    n_inputs: int
    patterns: Array  # the number of each row's pattern, from 1
    name: str = ""

    def __len__(self) -> int:
        return len(self.outputs)

    def __repr__(self) -> str:
        return f"<Results {self.name!r}: {len(self):,} of {counted(self.outputs.shape[1], 'output')}>"

    @property
    def numbers(self) -> Array:
        """What SNNS calls each row: its pattern's number, or with sub-patterns its own."""
        is_distinct = len(np.unique(self.patterns)) == len(self)
        return self.patterns if is_distinct else np.arange(1, len(self) + 1)

    def known_targets(self) -> Array:
        if self.targets is None or not len(self):
            raise NnsimError(
                "These results hold no targets, so they cannot be judged. Save them again with the targets, as in "
                'saveResult("name.res", 1, PAT, FALSE, TRUE).'
            )
        return self.targets

    def scores(self) -> Scores:
        """The outputs beside the targets, with the figures that judge them."""
        patterns = Patterns(np.zeros(len(self)), self.known_targets())
        answering = Network(Units.new(self.outputs.shape[1], role=Role.OUTPUT))
        scores = Predictor(answering, patterns).scores(patterns, self.name, outputs=self.outputs.astype(np.float32))
        return replace(scores, rows=self.numbers - 1, is_calibrated=True)
