"""Why a model gives an answer: what each column adds to the answer for an average case.

The columns are switched from the average case to the row's own, one after another, and each is credited with the
change that it makes. The mean over several orders approaches the Shapley value, and always adds up exactly.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nnsim.core.arrays import Array, freeze
from nnsim.errors import NnsimError, Report
from nnsim.evaluation.prediction import Predictor
from nnsim.evaluation.summary import amount
from nnsim.patterns.patterns import Patterns
from nnsim.tables.recipe import Coder, Recipe
from nnsim.tables.table import Column, Table

_ORDERS = 4  # each is also taken backwards, which settles the effects of pairs exactly
_VALUES_AT_ONCE = 1_000_000


class Reason(NamedTuple):
    column: str
    value: str  # the row's, with its unit
    contribution: float


@dataclass(frozen=True, repr=False)
class Explanation:
    """`average` plus the contributions is the `prediction`: a quantity, or the probability of the class `answer`."""

    target: str
    answer: str
    unit: str
    average: float
    prediction: float
    reasons: tuple[Reason, ...]  # the strongest first

    def level(self, value: float) -> str:
        """A prediction in words."""
        return f"{value:.1%}" if self.answer else f"{amount(value)} {self.unit}".strip()

    def change(self, value: float) -> str:
        """A contribution in words."""
        size = f"{100 * abs(value):.1f} points" if self.answer else f"{amount(abs(value))} {self.unit}".strip()
        return ("−" if value < 0 else "+") + size

    def lines(self, most: int = 10) -> list[tuple[str, float]]:
        """The strongest reasons, and the rest as one."""
        found = [(f"{each.column}: {each.value}", each.contribution) for each in self.reasons]
        rest = found[most - 1 :]
        return (
            found
            if len(found) <= most
            else [*found[: most - 1], (f"{len(rest)} other columns", sum(a for _, a in rest))]
        )

    @property
    def title(self) -> str:
        subject = f"The chance of '{self.answer}'" if self.answer else self.target
        return f"{subject} is {self.level(self.prediction)}, against {self.level(self.average)} for an average case."

    def __repr__(self) -> str:
        return "\n".join([self.title, *(f"{self.change(value):>16}  {name}" for name, value in self.lines())])


def _average_case(recipe: Recipe) -> Array:
    return np.concatenate([[*coder.neutral, 0][: len(coder.unit_names)] for coder in recipe.inputs], dtype=np.float32)


def _worded(coder: Coder, column: Column) -> list[str]:
    cells = column.cells()
    return [
        "not known" if is_gap else f"{cell} {coder.unit}".strip()
        for cell, is_gap in zip(cells, column.gaps, strict=True)
    ]


def _contributions(predictor: Predictor, inputs: Array, report: Report) -> tuple[Array, Array, Array]:
    """For each row: the number of its answer, the answer for the average case, and a contribution for each column."""
    recipe = predictor.recipe
    assert recipe
    average, count, rng = _average_case(recipe), len(recipe.inputs), np.random.default_rng(0)
    forwards = [rng.permutation(count) for _ in range(_ORDERS)]
    turns = np.array([*forwards, *(count - 1 - each for each in forwards)])  # for each order, when each column comes
    column_of = np.repeat(np.arange(count), [span.stop - span.start for span in recipe.spans])

    def answers(rows: Array) -> Array:
        return predictor.answers(predictor.outputs(Patterns(freeze(rows.reshape(-1, len(average))))))

    usual, own = answers(average)[0], answers(inputs.copy())
    chosen, found = own.argmax(axis=1), np.zeros((len(inputs), count))
    step = max(_VALUES_AT_ONCE // (count * len(average)), 1)
    for start in range(0, len(inputs), step):
        rows = slice(start, start + step)
        for number, turn in enumerate(turns):
            report((start + min(step, len(inputs)) * number / len(turns)) / len(inputs))
            is_own = turn[column_of] < np.arange(1, count + 1)[:, None]
            path = answers(np.where(is_own, inputs[rows, None], average)).reshape(-1, count, len(usual))
            levels = np.take_along_axis(path, chosen[rows, None, None], axis=2)[:, :, 0]
            found[rows] += np.diff(levels, prepend=usual[chosen[rows], None])[:, turn] / len(turns)
    return chosen, usual[chosen], found


def explanations(predictor: Predictor, table: Table, report: Report = lambda _: None) -> list[Explanation]:
    """The explanation of each row of a `table`, for the `predictor`'s target."""
    recipe, target = predictor.recipe, predictor.target
    if recipe is None or target is None:
        raise NnsimError("This network has no recipe for a table's columns. Fit one to a table first.")
    table = recipe.aligned(table)
    values = [_worded(coder, table.column(coder.name)) for coder in recipe.inputs]
    made = []
    for row, (answer, average, parts) in enumerate(
        zip(*_contributions(predictor, recipe.encode(table), report), strict=True)
    ):
        order = np.argsort(-np.abs(parts), kind="stable").tolist()
        reasons = tuple(Reason(recipe.inputs[k].name, values[k][row], float(parts[k])) for k in order)
        name, unit = target.values[answer] if target.values else "", "days" if target.kind == "date" else target.unit
        made.append(Explanation(target.name, name, unit, float(average), float(average + parts.sum()), reasons))
    return made


def reason_columns(found: list[Explanation], count: int, suffix: str = "") -> list[Column]:
    """A column for each of the `count` strongest reasons of the rows."""
    return [
        Column.of_text(
            f"reason_{k + 1}{suffix}",
            [f"{a.reasons[k].column}: {a.reasons[k].value} ({a.change(a.reasons[k].contribution)})" for a in found],
        )
        for k in range(min(count, len(found[0].reasons) if found else 0))
    ]
