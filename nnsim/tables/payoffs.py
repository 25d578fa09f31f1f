"""What each action earns for each class, and the decisions that follow from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from nnsim.core.arrays import Array
from nnsim.errors import NnsimError
from nnsim.tables.cells import as_kind
from nnsim.tables.recipe import Recipe
from nnsim.tables.table import NO_CATEGORY, Column, Table, distinct_names


@dataclass(frozen=True)
class Payoffs:
    """The first action is doing nothing. Costs are negative."""

    classes: tuple[str, ...]
    actions: tuple[str, ...]
    values: tuple[tuple[float, ...], ...]  # a row per action

    def __post_init__(self) -> None:
        sizes = {len(row) for row in self.values}
        if len(self.actions) < 2 or len(self.values) != len(self.actions) or sizes != {len(self.classes)}:
            raise NnsimError("Payoffs need two or more actions, each with an amount for every class.")
        if not np.isfinite(self.matrix).all():
            raise NnsimError("A payoff is missing or not finite. Give every action an amount for every class.")

    @classmethod
    def of(cls, classes: Sequence[object], actions: Mapping[str, Sequence[float]]) -> Payoffs:
        values = tuple(tuple(map(float, row)) for row in actions.values())
        return cls(tuple(map(str, classes)), tuple(distinct_names(actions)), values)

    @classmethod
    def from_table(cls, table: Table) -> Payoffs:
        """The first column names the actions, and each further one is a class."""
        amounts = np.array([as_kind(column, "number").values for column in table.columns[1:]]).T
        actions = distinct_names(table.columns[0].cells())
        return cls(tuple(table.names[1:]), tuple(actions), tuple(map(tuple, amounts.tolist())))

    @property
    def matrix(self) -> Array:
        return np.array(self.values, np.float64)

    def _places(self, classes: Sequence[str]) -> Array:
        return Column.of_text("", classes).among(self.classes, NO_CATEGORY)

    def covers(self, classes: Sequence[str]) -> bool:
        return len(classes) > 0 and NO_CATEGORY not in self._places(classes)

    def ordered(self, classes: Sequence[str]) -> Payoffs:
        """These payoffs with their columns in the order of a model's `classes`."""
        if not classes:
            raise NnsimError("Payoffs need classes, and this target is a quantity. Code the target as one of n.")
        if not self.covers(classes):
            raise NnsimError(
                f"The payoffs are for {', '.join(self.classes)}, but the classes are {', '.join(classes)}. "
                "Give each class a column."
            )
        return Payoffs(tuple(classes), self.actions, tuple(map(tuple, self.matrix[:, self._places(classes)].tolist())))

    def decide(self, probabilities: Array) -> Array:
        """For each row, the action with the highest expected payoff."""
        return np.asarray((probabilities @ self.matrix.T).argmax(axis=1))

    def income(self, actions: Array | int, truth: Array) -> float:
        return float(self.matrix[actions, truth].sum())

    def perfect_income(self, truth: Array) -> float:
        return float(self.matrix.max(axis=0)[truth].sum())

    @property
    def focus(self) -> int:
        """The class for which acting gains most."""
        return int((self.matrix[1:].max(axis=0) - self.matrix[0]).argmax())

    def best_action(self, focus: int) -> int:
        """The best action, other than doing nothing, for a row of the class `focus`."""
        return 1 + int(self.matrix[1:, focus].argmax())

    def threshold(self, focus: int) -> float | None:
        """Of two classes: the probability of this one above which its action pays. It needs no rows."""
        gain = self.matrix[self.best_action(focus)] - self.matrix[0]
        if len(gain) != 2 or not gain[focus] > 0 > gain[1 - focus]:
            return None
        return float(gain[1 - focus] / (gain[1 - focus] - gain[focus]))

    def income_by_threshold(self, probabilities: Array, truth: Array, focus: int, thresholds: Array) -> Array:
        """If the class's action is taken wherever its probability is above the threshold."""
        order = np.argsort(probabilities[:, focus], kind="stable")
        gains = (self.matrix[self.best_action(focus)] - self.matrix[0])[truth[order]]
        from_here_on = np.append(np.cumsum(gains[::-1])[::-1], 0)
        return np.asarray(
            self.income(0, truth) + from_here_on[probabilities[order, focus].searchsorted(thresholds, "right")]
        )


def payoffs_for(payoffs: Payoffs, recipe: Recipe) -> Payoffs:
    """In the order of the classes of the first target that they cover."""
    return payoffs.ordered(
        next((each.values for each in recipe.targets if payoffs.covers(each.values)), recipe.classes)
    )
