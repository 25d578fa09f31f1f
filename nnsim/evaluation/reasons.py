"""Why a model gives an answer: what each column adds to the average answer.

Made-up cases stand for the training rows. The columns are switched from such a case to the row's own, one after
another, and each is credited with the change that it makes. The mean over the cases, each with its own order,
approaches the Shapley value, and always adds up exactly.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nnsim.core.arrays import Array, freeze
from nnsim.errors import NnsimError, Report
from nnsim.evaluation.prediction import Predictor
from nnsim.evaluation.summary import amount
from nnsim.patterns.patterns import Patterns
from nnsim.tables.recipe import N_TYPICAL, Coder, Recipe
from nnsim.tables.table import Column, Table

_VALUES_AT_ONCE = 1_000_000
_WEEKDAYS = "Thu", "Fri", "Sat", "Sun", "Mon", "Tue", "Wed"  # from the first day of 1970 on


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
        return ("−" if value < 0 and float(size.split()[0].replace(",", "")) else "+") + size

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
        return f"{subject} is {self.level(self.prediction)}, against {self.level(self.average)} on average."

    def __repr__(self) -> str:
        return "\n".join([self.title, *(f"{self.change(value):>16}  {name}" for name, value in self.lines())])


def _cases(recipe: Recipe, rng: np.random.Generator) -> Array:
    """Inputs in which each column has its typical values and its share of gaps, in an order of its own."""
    parts = []
    for coder in recipe.inputs:
        n_gaps = round((coder.gap_share or 0) * N_TYPICAL)
        if not coder.typical:  # a model of format version 1 knows only the means
            parts.append(np.tile([*coder.neutral, 0][: len(coder.unit_names)], (N_TYPICAL, 1)))
            continue
        places = (np.arange(N_TYPICAL - n_gaps) + 0.5) * len(coder.typical) / max(N_TYPICAL - n_gaps, 1)
        values = np.array(coder.typical)[places.astype(int)]
        units = coder.encode(
            Column(coder.name, coder.kind if coder.is_scaled else "number", np.full(N_TYPICAL, np.nan))
        )
        if coder.is_scaled:
            units[n_gaps:] = coder.encode(Column(coder.name, coder.kind, values))
        else:
            units[n_gaps:] = np.pad(coder.code[values.astype(int)], ((0, 0), (0, coder.flags_gaps)))
        parts.append(rng.permutation(units))
    return np.hstack(parts, dtype=np.float32)


def _worded(coder: Coder, column: Column) -> list[str]:
    cells = column.cells()
    if "week" in coder.cycles:
        cells = [
            f"{_WEEKDAYS[int(np.nan_to_num(day)) % 7]} {cell}" for day, cell in zip(column.values, cells, strict=True)
        ]
    return [
        "not known" if is_gap else f"{cell} {coder.unit}".strip()
        for cell, is_gap in zip(cells, column.gaps, strict=True)
    ]


def _contributions(predictor: Predictor, inputs: Array, report: Report) -> tuple[Array, Array, Array]:
    """For each row: the number of its answer, the average answer, and a contribution for each column."""
    recipe = predictor.recipe
    assert recipe
    count, rng = len(recipe.inputs), np.random.default_rng(0)
    cases, forwards = _cases(recipe, rng), [rng.permutation(count) for _ in range(N_TYPICAL // 2)]
    turns = np.array([*forwards, *(count - 1 - each for each in forwards)])  # for each case, when each column comes
    column_of = np.repeat(np.arange(count), [span.stop - span.start for span in recipe.spans])

    def answers(rows: Array) -> Array:
        return predictor.answers(predictor.outputs(Patterns(freeze(rows.reshape(-1, cases.shape[1])))))

    usual, chosen, found = answers(cases.copy()), answers(inputs.copy()).argmax(axis=1), np.zeros((len(inputs), count))
    if predictor.target and len(predictor.classes) == 2:  # always the rarer, so that a sign means the same in every row
        chosen[:] = predictor.target.typical.count(1) <= predictor.target.typical.count(0)
    step = max(_VALUES_AT_ONCE // (count * cases.shape[1]), 1)
    for start in range(0, len(inputs), step):
        rows = slice(start, start + step)
        for number, (case, turn) in enumerate(zip(cases, turns, strict=True)):
            report((start + min(step, len(inputs)) * number / len(cases)) / len(inputs))
            is_own = turn[column_of] < np.arange(1, count + 1)[:, None]
            path = answers(np.where(is_own, inputs[rows, None], case)).reshape(-1, count, usual.shape[1])
            levels = np.take_along_axis(path, chosen[rows, None, None], axis=2)[:, :, 0]
            found[rows] += np.diff(levels, prepend=usual[number, chosen[rows], None])[:, turn] / len(cases)
    return chosen, usual.mean(axis=0)[chosen], found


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

    def worded(explanation: Explanation, place: int) -> str:
        column, value, contribution = explanation.reasons[place]
        of = f" for '{explanation.answer}'" if explanation.answer else ""
        return f"{column}: {value} ({explanation.change(contribution)}{of})"

    places = range(min(count, len(found[0].reasons) if found else 0))
    return [Column.of_text(f"reason_{k + 1}{suffix}", [worded(each, k) for each in found]) for k in places]
