"""A network's answers beside the truth, and the figures that judge them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nnsim.core.arrays import Array
from nnsim.evaluation.intervals import estimate_of_sum, estimates_of, measure_of
from nnsim.evaluation.verdicts import Bounds
from nnsim.project.assessment import Assessment, Estimate, Estimates
from nnsim.tables.payoffs import Payoffs

UNDECIDED = "(tie)"


def strongest(outputs: Array) -> Array:
    """Each row's highest output, or one past the last where several are tied, as when none fires."""
    is_tied = (outputs == outputs.max(axis=1, keepdims=True)).sum(axis=1) > 1
    return np.asarray(np.where(is_tied, outputs.shape[1], outputs.argmax(axis=1)))


class Money(NamedTuple):
    income: float  # of the best decision for each row
    nothing: float
    perfect: float
    always: dict[str, float]  # of each action, if taken for every row
    decisions: dict[str, int]
    best_action: str  # if one is to be taken for everyone
    over_nothing: Estimate  # the lifts
    over_best_action: Estimate

    @property
    def lift(self) -> float:
        """The income less that of doing nothing."""
        return self.over_nothing.value


@dataclass(frozen=True, eq=False, repr=False)
class Scores:
    name: str
    rows: Array  # of the table, or else of the pattern set
    targets: Array
    outputs: Array
    classes: tuple[str, ...]  # empty for quantities
    actual: Array  # per row: the number of its class, or its quantities in the user's units
    answers: Array  # per row: the probability of each class, or the quantities predicted
    is_held_out: bool = True
    is_calibrated: bool = True
    of_table: bool = False
    fold: Array | None = None  # per row, in a cross-validation
    blocks: Array | None = None  # per row; rows of one block, such as a customer's, are not independent
    target: str = ""  # a table's column
    assessment: Assessment | None = None  # that these come from, and whose figures count

    @classmethod
    def of(cls, assessment: Assessment) -> Scores:
        actual, answers, classes = assessment.actual, assessment.answers, assessment.classes
        return cls(
            assessment.name,
            np.arange(len(actual)) if assessment.rows is None else assessment.rows,
            actual[:, None] == np.arange(len(classes)) if classes else actual,
            answers,
            classes,
            actual,
            answers,
            assessment.is_held_out,
            of_table=True,
            blocks=assessment.blocks,
            target=assessment.target,
            assessment=assessment,
        )

    def assessed(self, reason: str) -> Assessment:
        """These scores as an assessment, which a project can keep."""
        return Assessment(
            self.target, self.name, reason, self.classes, self.actual, self.answers, self.rows, self.blocks,
            self.estimates, self.fold_figures, is_held_out=self.is_held_out,
        )  # fmt: skip

    @property
    def is_pooled(self) -> bool:
        """Whether neighbouring rows have been averaged, in a model that holds no rows."""
        return self.assessment is not None and self.assessment.rows is None

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        return f"<Scores {self.name!r}: {', '.join(f'{name} {value:.4g}' for name, value in self.figures.items())}>"

    def take(self, picks: Array) -> Scores:
        arrays = {name: getattr(self, name)[picks] for name in ("rows", "targets", "outputs", "actual", "answers")}
        blocks = None if self.blocks is None else self.blocks[picks]
        return replace(self, **arrays, fold=None, blocks=blocks, assessment=None)

    @cached_property
    def predicted(self) -> Array:
        if not self.classes:
            return self.answers
        return self.answers.argmax(axis=1) if self.of_table or self.outputs.shape[1] == 1 else strongest(self.outputs)

    @cached_property
    def answer_names(self) -> tuple[str, ...]:
        has_ties = self.classes and np.any(self.predicted == len(self.classes))
        return (*self.classes, UNDECIDED) if has_ties else self.classes

    @cached_property
    def counts(self) -> Array:
        return np.bincount(self.actual, minlength=len(self.classes))

    @property
    def focus(self) -> int:
        """The class that one usually looks for: the rarest."""
        return len(self.classes) - 1 - int(np.where(self.counts > 0, self.counts, len(self) + 1)[::-1].argmin())

    @cached_property
    def confusion(self) -> Array:
        """A row per true class, a column per answer."""
        shape = len(self.classes), len(self.answer_names)
        return np.bincount(self.actual * shape[1] + self.predicted, minlength=shape[0] * shape[1]).reshape(shape)

    @property
    def residuals(self) -> Array:
        return np.asarray(self.actual - self.answers)

    def roc(self, focus: int) -> tuple[Array, Array]:
        """The shares of the other rows and of this class's that are picked, as the threshold falls."""
        from sklearn.metrics import roc_curve

        if not 0 < self.counts[focus] < len(self):
            return np.empty(0), np.empty(0)
        false, true, _ = roc_curve(self.actual == focus, self.answers[:, focus])
        return false, true

    def gain(self, focus: int) -> tuple[Array, Array]:
        """The shares of all rows and of this class's that are picked."""
        (false, true), share = self.roc(focus), self.counts[focus] / len(self)
        return true * share + false * (1 - share), true

    def precision_and_recall(self, focus: int) -> tuple[float, float]:
        """The share of right ones among the answers with this class, and the share of its rows that are found."""
        right, answered = int(self.confusion[focus, focus]), int(self.confusion[:, focus].sum())
        return right / answered if answered else np.nan, right / self.counts[focus] if self.counts[focus] else np.nan

    def precision_curve(self, focus: int) -> tuple[Array, Array]:
        """Recall and precision for this class, as the threshold falls."""
        picked, found = (each[1:] for each in self.gain(focus))
        return found, found * self.counts[focus] / len(self) / picked

    def calibration(self, focus: int) -> tuple[Array, Array]:
        """For groups of rows with like chances of this class: their mean chance, and how many are of that class."""
        chances = self.answers[:, focus]
        groups = np.array_split(np.argsort(chances, kind="stable"), int(np.clip(len(self) // 30, 1, 10)))
        return np.array([chances[a].mean() for a in groups]), np.array(
            [np.mean(self.actual[a] == focus) for a in groups]
        )

    @cached_property
    def figures(self) -> dict[str, float]:
        """See `intervals.measure_of`. In a cross-validation `auc` is the mean of the folds'."""
        if self.assessment:
            return {name: each.value for name, each in self.assessment.estimates.items()}
        figures = measure_of(self.actual, self.answers, self.predicted if self.classes else None)(np.ones(len(self)))
        areas = [each["auc"] for each in self.fold_figures] if self.classes else []
        return figures | {"auc": float(np.mean(areas))} if areas and not np.isnan(areas).any() else figures

    @cached_property
    def estimates(self) -> Estimates:
        """Each figure with its 95% interval."""
        if self.assessment:
            return self.assessment.estimates
        return estimates_of(
            self.figures, self.actual, self.answers, self.predicted if self.classes else None, self._blocks
        )

    @property
    def _blocks(self) -> Array:
        return np.arange(len(self)) if self.blocks is None else self.blocks

    @property
    def fold_figures(self) -> tuple[dict[str, float], ...]:
        return self.assessment.fold_figures if self.assessment else tuple(each.figures for each in self.folds)

    @cached_property
    def folds(self) -> list[Scores]:
        return [] if self.fold is None else [self.take(self.fold == number) for number in np.unique(self.fold)]

    @cached_property
    def verdicts(self) -> dict[str, Array]:
        """RIGHT, WRONG or UNKNOWN per row, by the rules of SNNS's `analyze` with its default bounds."""
        return self.verdicts_within(Bounds())

    def verdicts_within(self, bounds: Bounds) -> dict[str, Array]:
        """The same for other `bounds`."""
        found, outputs = {"band": bounds.by_band(self.outputs, self.targets)}, self.outputs.astype(np.float32)
        if not self.classes:
            return found
        if outputs.shape[1] == 1:  # `analyze` knows no such network; its output stands for the second class
            outputs = np.hstack([1 - outputs, outputs])
        return {
            "winner takes all": bounds.by_winner(outputs, self.actual),
            "402040": bounds.by_402040(outputs, self.actual),
            **found,
        }

    def money(self, payoffs: Payoffs) -> Money:
        """The decisions follow from the payoffs and the probabilities alone: nothing is tuned to these rows."""
        payoffs = payoffs.ordered(self.classes)
        decisions, incomes = (
            payoffs.decide(self.answers),
            [payoffs.income(k, self.actual) for k in range(len(payoffs.actions))],
        )
        earned, best = payoffs.matrix[decisions, self.actual], int(np.argmax(incomes))
        return Money(
            float(earned.sum()),
            incomes[0],
            payoffs.perfect_income(self.actual),
            dict(zip(payoffs.actions, incomes, strict=True)),
            dict(zip(payoffs.actions, np.bincount(decisions, minlength=len(incomes)).tolist(), strict=True)),
            payoffs.actions[best],
            *(estimate_of_sum(earned - payoffs.matrix[action, self.actual], self._blocks) for action in (0, best)),
        )
