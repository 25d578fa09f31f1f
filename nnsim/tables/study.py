"""A table with its targets, the treatments that the user has chosen, and how its rows are shared out."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from nnsim.core.arrays import Array
from nnsim.core.parameters import Declared, parameter
from nnsim.errors import NnsimError
from nnsim.tables.copies import originals
from nnsim.tables.identifiers import find_identifier, is_personal, names_the_same
from nnsim.tables.pixels import label_and_pixels
from nnsim.tables.recipe import Coder, Recipe, target_coder
from nnsim.tables.split import Split
from nnsim.tables.table import Column, Table
from nnsim.tables.targets import propose_target, with_blanks_as_class
from nnsim.tables.timing import Time, find_time, moments_of
from nnsim.tables.treatments import DROP_ROW, LEAVE_OUT, MOST_COMMON, ONE_OF_N, STANDARDISE, Treatment, propose
from nnsim.tables.weights import class_weights, row_weights

_LEAST_ROWS_TO_TEST = 100
MOST_CROSS_VALIDATED = 3000  # rows; a larger table's test rows say enough
AUTO, RANDOM, TIME, GROUP = "auto", "random", "time", "group"


class Shares(Declared):
    """Which rows a model is judged on, and how it is fitted. The model that is kept learns from all rows."""

    title: ClassVar[str] = "Held-out rows, time and weights"
    test: float = parameter(20.0, "Test in %", "Results are reported on these, unless there are folds.", 0, 90)
    validation: float = parameter(0.0, "Validation in %", "Watched while you train by hand.", 0, 90)
    seed: int = parameter(0, "Seed", "Another seed holds out other rows.", 0, 2**31 - 1)
    folds: int = parameter(0, "Folds", "Cross-validate the automatic fit in so many; 0 uses the test rows.", 0, 1000)
    split: str = parameter(AUTO, "Split", "auto, random, time or group; or name a column, as in time=date.")
    time: float = parameter(
        0.0, "Seconds", "About how long the fit may take on two cores; 0 suits the table.", 0, 86_400, zero="usual"
    )
    weights: str = parameter("", "Weights", "A column of row weights; balanced; or classes, as in yes=3; no=1.")

    def __post_init__(self) -> None:
        super().__post_init__()
        for share in (self.test, self.validation):
            if 0 < share < 1:
                raise NnsimError(f"Shares are given in percent. Write {100 * share:g} for {share:g}.")
        if self.folds == 1:
            raise NnsimError("One fold leaves nothing to learn from. Use 2 or more, or 0 for none.")


class Structure(NamedTuple):
    """What ties a table's rows together."""

    time: Time | None
    group: Column | None
    identifier: Column | None  # which is no input, even if the rows are not split by it
    recurring: str = ""  # an identifier of things that go on through time, such as shops, and so a category


@dataclass(frozen=True)
class Study:
    table: Table
    target: str
    chosen: Mapping[str, Treatment] = field(default_factory=dict)  # the other columns get what is proposed
    shares: Shares = field(default_factory=Shares)
    more_targets: tuple[str, ...] = ()

    @classmethod
    def of(cls, table: Table, target: str | int | Iterable[str | int] | None = None, **shares: Any) -> Study:
        """By default the last column is the target, and a small table is cross-validated. `shares` change that."""
        if target is None:
            label, _ = label_and_pixels(table) or (None, [])
            target = len(table.columns) if label is None else label.name
        keys = list(target) if isinstance(target, Iterable) and not isinstance(target, str) else [target]
        if not keys:
            raise NnsimError("There is no target. Name the column to predict.")
        first, *more = dict.fromkeys(table.column(key).name for key in keys)
        wants_test_rows = "test" in shares and Shares.of(shares).test > 0
        usual = {
            "test": 20 if len(table) >= _LEAST_ROWS_TO_TEST else 0,
            "folds": 5 if len(table) <= MOST_CROSS_VALIDATED and not wants_test_rows else 0,
        }
        return cls(table, first, shares=Shares.of(usual | shares), more_targets=tuple(more))

    @property
    def targets(self) -> tuple[str, ...]:
        return self.target, *self.more_targets

    def treating(self, name: str | int, **changes: Any) -> Study:
        """This study with other values for fields of the `Treatment` of the column `name`."""
        name = self.table.column(name).name
        return replace(self, chosen={**self.chosen, name: Treatment.of(self.treatments[name][0].values() | changes)})

    def with_targets(self, *names: str) -> Study:
        """A column that becomes a target, or ceases to be one, gets its proposal again."""
        first, *more = dict.fromkeys(self.table.column(name).name for name in names)
        changed = {first, *more} ^ set(self.targets)
        chosen = {column: each for column, each in self.chosen.items() if column not in changed}
        return replace(self, target=first, more_targets=tuple(more), chosen=chosen)

    def only(self, target: str) -> Study:
        """This study for one `target`. The other targets are no inputs, so they go."""
        if not self.more_targets:
            return self
        columns = tuple(each for each in self.table.columns if each.name == target or each.name not in self.targets)
        chosen = {name: each for name, each in self.chosen.items() if name == target or name not in self.targets}
        is_weighted = target == self.target or self.weights is not None
        shares = self.shares if is_weighted else replace(self.shares, weights="")
        return Study(replace(self.table, columns=columns), target, chosen, shares)

    @cached_property
    def cases(self) -> Table:
        """The table as it is learned from."""
        table = self.table
        for name in self.targets:
            table = table.with_column(with_blanks_as_class(table.column(name)))
        return table

    @cached_property
    def weights(self) -> Array | None:
        """How much each row counts in learning, if a column says so."""
        column = self.table.find(self.shares.weights.strip())
        return None if column is None else row_weights(column)

    def odds(self, target: Coder) -> Array:
        """The factor on the odds of each class of a `target`. The classes' weights are for the first target."""
        how = self.shares.weights.strip()
        if not how or self.weights is not None or target.name != self.target:
            return np.ones(len(target.values) or 1)
        if not target.values:
            raise NnsimError(
                f"There is no column '{how}', and '{self.target}' has no classes. Name a column of weights."
            )
        weights = class_weights(self.cases.column(self.target), how)
        return np.array([weights[name] for name in target.values])

    @property
    def _other_columns(self) -> list[Column]:
        weighting = self.table.find(self.shares.weights.strip())
        return [each for each in self.table.columns if each.name not in self.targets and each is not weighting]

    @cached_property
    def _target_treatments(self) -> dict[str, tuple[Treatment, str]]:
        inputs = [
            self.table.column(name) for name, (each, _) in self._input_treatments.items() if each.coding != LEAVE_OUT
        ]
        return {
            name: (self.chosen[name], "The target.")
            if name in self.chosen
            else propose_target(self.cases.column(name), inputs)
            for name in self.targets
        }

    @cached_property
    def usable_rows(self) -> Array:
        """The rows with a target, and without a gap that drops its row."""
        dropping = {name for name, each in self.chosen.items() if each.gaps == DROP_ROW and each.coding != LEAVE_OUT}
        dropping -= set(self.targets)
        has_no_target = np.all([self.cases.column(name).gaps for name in self.targets], axis=0)
        rows = np.flatnonzero(~np.any([has_no_target, *(self.table.column(name).gaps for name in dropping)], axis=0))
        if len(rows) < 2:
            raise NnsimError(
                f"Fewer than two rows have a value in {' and '.join(sorted({self.target, *dropping}))}. "
                "Choose another target, or fill the gaps."
            )
        return rows

    def rows_with(self, *targets: str) -> Array:
        """The usable rows that have all of these targets."""
        rows = self.usable_rows
        return np.asarray(rows[~np.any([self.cases.column(name).gaps[rows] for name in targets], axis=0)])

    @cached_property
    def originals(self) -> Array:
        """For each row the first of its copies. A copy in the test rows would only test the network's memory."""
        return originals(self._other_columns or self.table.columns)

    @cached_property
    def structure(self) -> Structure:
        columns, target = self._other_columns, self.cases.column(self.target)
        numbers = np.where(target.gaps, np.nan, target.categories.codes) if target.kind == "text" else target.values
        # The only input is not taken for an identifier, and nor is one that the user has given a coding.
        free = [each for each in columns if self.chosen.get(each.name, Treatment()).coding == LEAVE_OUT]
        identifier, is_of_people = find_identifier(free) if len(columns) > 1 else (None, False)
        time = find_time(columns, numbers, identifier is not None)
        # Shops and machines go on through time, and will be in the rows to be scored.
        found = Structure(time, identifier, identifier)
        is_too_many = identifier is not None and len(identifier.categories.names) > MOST_COMMON
        if time and identifier is not None and (not (is_of_people or is_too_many) or identifier.name == time.column):
            found = Structure(time, None, None, identifier.name)
        return found if self.shares.split.strip().lower() in (AUTO, "") else self._chosen_structure(found)

    def _chosen_structure(self, found: Structure) -> Structure:
        how, _, name = (part.strip() for part in self.shares.split.partition("="))
        if how.lower() not in (RANDOM, TIME, GROUP):
            if self.table.find(self.shares.split.strip()) is None:
                raise NnsimError(f"There is no split '{self.shares.split}'. Use auto, random, time, group or a column.")
            name = self.shares.split.strip()
            is_time = self.table.column(name).kind == "date" or (
                found.time and found.time.column == self.table.column(name).name
            )
            how = TIME if is_time else GROUP
        column, how = self.table.column(name) if name else None, how.lower()
        if column is not None and column.name in self.targets:
            raise NnsimError(f"The rows cannot be split by the target '{column.name}'. Name another column.")
        if how == RANDOM:
            return Structure(None, None, found.identifier)
        if how == GROUP:
            group = found.identifier if column is None else column
            if group is None:
                raise NnsimError("nnsim finds no column that groups the rows. Name one, as in group=customer.")
            return Structure(None, group, group)
        if column is None and found.time:
            return Structure(found.time._replace(evidence="you chose that"), None, found.identifier)
        if column is None:
            column = next((each for each in self._other_columns if each.kind == "date"), None)
        if column is None:
            return Structure(
                Time("", np.arange(len(self.table), dtype=float), "you chose that"), None, found.identifier
            )
        moments = moments_of(column, self._other_columns)[0]
        if len(np.unique(moments[~np.isnan(moments)])) < 2:
            raise NnsimError(f"'{column.name}' does not put the rows in an order. Name a column of dates or numbers.")
        return Structure(Time(column.name, moments, "you chose that"), None, found.identifier)

    @cached_property
    def split(self) -> Split:
        """How all rows of the table are shared out for learning and testing."""
        (time, group, *_), target, groups = self.structure, self.cases.column(self.target), self.originals
        has_classes = target.kind == "text" or self._target_treatments[self.target][0].coding == ONE_OF_N
        if group is not None:
            groups = np.where(group.gaps, groups, len(groups) + group.categories.codes)
        # A row without a date is learned from, and never judged on.
        moments = None if time is None else np.nan_to_num(time.moments, nan=-np.inf)
        return Split(target.categories.codes if has_classes else np.nan_to_num(target.values), groups, moments)

    @property
    def split_reason(self) -> str:
        """How the rows are split, and why."""
        time, group, *_ = self.structure
        reasons = []
        if time:
            order = f"The table runs through time in '{time.column}'" if time.column else "The rows are in time order"
            reasons.append(f"{order}, as {time.evidence}. So each answer is judged on later rows than it learned from.")
        if group is not None:
            reasons.append(
                f"Several rows share a '{group.name}'. They stay on one side, so the figures are for new ones."
            )
        if not reasons and self.shares.split.strip().lower() == RANDOM:
            return "The rows are split at random, as you chose."
        return " ".join(reasons) or "The rows are split at random, as they neither run through time nor form groups."

    @cached_property
    def parts(self) -> list[Array]:
        """For training by hand: the rows for training, validation and test."""
        rows, validation, test = self.rows_with(*self.targets), self.shares.validation, self.shares.test
        if validation + test > 95:
            raise NnsimError("Hardly a row is left for training. Hold out less.")
        rest, tested = self._parted(rows, test / 100)
        trained, watched = self._parted(rest, validation / (100 - test))
        if self._target_treatments[self.target][0].coding != ONE_OF_N or self.structure.time or self.structure.group:
            return [trained, watched, tested]
        # Training gets every class.
        lacking = rows[~np.isin(self.split.strata[rows], self.split.strata[trained])]
        return [np.union1d(trained, lacking), np.setdiff1d(watched, lacking), np.setdiff1d(tested, lacking)]

    def _parted(self, rows: Array, share: float) -> tuple[Array, Array]:
        if not share or not len(rows):
            return rows, rows[:0]
        fold = self.split.take(rows).hold_out(share, self.shares.seed)[0]
        return rows[fold.training], rows[fold.held_out]

    def _treatments_for(self, rows: Array) -> dict[str, tuple[Treatment, str]]:
        """Each input's treatment and the reason, judged by these rows alone."""
        (time, _, identifier, recurring), columns, found = self.structure, self._other_columns, {}
        for column in columns:
            if column.name in self.chosen:
                found[column.name] = self.chosen[column.name], "Your choice."
            elif (
                identifier is not None
                and not is_personal(column)
                and (column is identifier or names_the_same(column, identifier))
            ):
                found[column.name] = Treatment(), "An identifier: new rows will have new ones."
            elif time and column.name == time.column and column.kind != "text" and not column.gaps[rows].all():
                found[column.name] = (
                    Treatment(STANDARDISE),
                    "The time: its seasons, and a trend if later rows bear it out.",
                )
            else:
                found[column.name] = propose(column.take(rows), len(columns) == 1, column.name == recurring)
        return found

    @cached_property
    def _input_treatments(self) -> dict[str, tuple[Treatment, str]]:
        return self._treatments_for(self.usable_rows)

    @cached_property
    def treatments(self) -> dict[str, tuple[Treatment, str]]:
        """Each column's treatment, with the reason."""
        found = self._input_treatments | self._target_treatments
        return {name: found.get(name, (Treatment(), "The weights.")) for name in self.table.names}

    @cached_property
    def _clocks(self) -> list[str]:
        """The time, and other dates that run with it, such as the day of delivery beside the day of the order."""
        time = self.structure.time
        if time is None:
            return []
        others = []
        for column in self._other_columns:
            known = ~column.gaps & ~np.isnan(time.moments)
            is_varied = column.kind == "date" and known.sum() > 2 and np.ptp(column.values[known]) > 0
            if (
                is_varied
                and np.ptp(time.moments[known]) > 0
                and np.corrcoef(column.values[known], time.moments[known])[0, 1] > 0.8
            ):
                others.append(column.name)
        return [time.column, *others]

    def recipe_for(self, rows: Array) -> Recipe:
        """Fitted on these rows. The classes are those of the whole table, so that each has an output."""
        treatments = self._input_treatments if rows is self.usable_rows else self._treatments_for(rows)
        table, targets = self.cases.take(rows), []
        for name, (treatment, _) in self._target_treatments.items():
            if treatment.coding == ONE_OF_N:
                coder = target_coder(self.cases.column(name).take(self.usable_rows), treatment)
                targets.append(replace(coder, n_rows=int(np.sum(~table.column(name).gaps))))
            else:
                targets.append(target_coder(table.column(name), treatment))
        return Recipe.fit(table, {name: each for name, (each, _) in treatments.items()}, targets, self._clocks)

    @cached_property
    def recipe(self) -> Recipe:
        """The coding, fitted to all usable rows."""
        return self.recipe_for(self.usable_rows)
