"""A table with its target, the treatments that the user has chosen, and how its rows are shared out."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from nnsim.data.copies import originals
from nnsim.data.recipe import Coder, Recipe
from nnsim.data.table import Table
from nnsim.data.treatments import DROP_ROW, LEAVE_OUT, ONE_OF_N, Treatment, propose, propose_target
from nnsim.errors import NnsimError
from nnsim.model.arrays import Array
from nnsim.model.parameters import Declared, parameter
from nnsim.model.pattern_edits import deal

_LEAST_ROWS_TO_TEST = 100


@dataclass(frozen=True)
class Shares(Declared):
    """Rows held out of the recipe and the training, with the same mix of classes as the rest."""

    title: ClassVar[str] = "Held-out rows"
    test: float = parameter(20.0, "Test in %", "Results are reported on these.", 0, 90)
    validation: float = parameter(0.0, "Validation in %", "Watched while you train by hand.", 0, 90)
    seed: int = parameter(0, "Seed", "Another seed holds out other rows.", 0, 2**31 - 1)

    def __post_init__(self) -> None:
        super().__post_init__()
        for share in (share for share in (self.test, self.validation) if 0 < share < 1):
            raise NnsimError(f"Shares are given in percent. Write {100 * share:g} for {share:g}.")


@dataclass(frozen=True)
class Study:
    table: Table
    target: str
    chosen: Mapping[str, Treatment] = field(default_factory=dict)  # the other columns get what is proposed
    shares: Shares = field(default_factory=Shares)

    @classmethod
    def of(cls, table: Table, target: str | int | None = None) -> "Study":
        """By default the last column is the target. A small table keeps all its rows for training."""
        name = table.column(len(table.columns) if target is None else target).name
        return cls(table, name, shares=Shares() if len(table) >= _LEAST_ROWS_TO_TEST else Shares(test=0))

    def treating(self, name: str | int, **changes: Any) -> "Study":
        """With other values for fields of a column's `Treatment`."""
        name = self.table.column(name).name
        return replace(self, chosen={**self.chosen, name: Treatment.of(self.treatments[name][0].values() | changes)})

    def with_target(self, name: str) -> "Study":
        chosen = {column: each for column, each in self.chosen.items() if column not in (name, self.target)}
        return replace(self, target=self.table.column(name).name, chosen=chosen)

    @cached_property
    def target_treatment(self) -> tuple[Treatment, str]:
        proposal = propose_target(self.table.column(self.target))
        return (self.chosen[self.target], "The target.") if self.target in self.chosen else proposal

    @cached_property
    def usable_rows(self) -> Array:
        """Those with a target, and without a gap that drops its row."""
        dropping = {
            self.target,
            *(n for n, each in self.chosen.items() if each.gaps == DROP_ROW and each.coding != LEAVE_OUT),
        }
        rows = np.flatnonzero(~np.any([self.table.column(name).gaps for name in dropping], axis=0))
        if len(rows) < 2:
            raise NnsimError(
                f"Fewer than two rows have a value in {' and '.join(sorted(dropping))}. "
                "Choose another target, or fill the gaps."
            )
        return rows

    def strata(self, rows: Array) -> Array:
        column = self.table.column(self.target)
        has_classes = column.kind == "text" or self.target_treatment[0].coding == ONE_OF_N
        return np.asarray((column.categories.codes if has_classes else column.values)[rows])

    @cached_property
    def originals(self) -> Array:
        """For each row the first of its copies. A copy in the test rows would only test the network's memory."""
        return originals([c for c in self.table.columns if c.name != self.target] or self.table.columns)

    def dealt(self, rows: Array, shares: list[float]) -> list[Array]:
        return [rows[part] for part in deal(self.strata(rows), shares, self.shares.seed, self.originals[rows])]

    @cached_property
    def parts(self) -> list[Array]:
        """The rows for training, validation and test. The test rows do not depend on the validation share."""
        rows, validation, test = self.usable_rows, self.shares.validation, self.shares.test
        if validation + test > 95:
            raise NnsimError("Hardly a row is left for training. Hold out less.")
        rest, tested = self.dealt(rows, [100 - test, test])
        trained, watched = self.dealt(rest, [100 - test - validation, validation])
        # Training gets every class, so that each has an output.
        is_lacking = ~np.isin(self.strata(rows), self.strata(trained)) & (self.target_treatment[0].coding == ONE_OF_N)
        return [
            np.union1d(trained, rows[is_lacking]),
            *(np.setdiff1d(part, rows[is_lacking]) for part in (watched, tested)),
        ]

    def treatments_for(self, rows: Array) -> dict[str, tuple[Treatment, str]]:
        """Each column's treatment and the reason, judged by these rows alone."""
        found = {}
        for column in self.table.columns:
            if column.name == self.target:
                found[column.name] = self.target_treatment
            elif column.name in self.chosen:
                found[column.name] = self.chosen[column.name], "Your choice."
            else:
                found[column.name] = propose(column.take(rows), is_alone=len(self.table.columns) == 2)
        return found

    @cached_property
    def treatments(self) -> dict[str, tuple[Treatment, str]]:
        return self.treatments_for(self.parts[0])

    def recipe_for(self, rows: Array, target: Coder | None = None) -> Recipe:
        treatments = self.treatments if rows is self.parts[0] else self.treatments_for(rows)
        return Recipe.fit(
            self.table.take(rows), self.target, {name: each for name, (each, _) in treatments.items()}, target
        )

    @cached_property
    def recipe(self) -> Recipe:
        return self.recipe_for(self.parts[0])
