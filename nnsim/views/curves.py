"""The learning curves of a project's runs: as a figure, and as a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from nnsim.core.arrays import Array
from nnsim.engine import history
from nnsim.project.runs import RunRecord, describe_changes, labels_of
from nnsim.tables.table import Column, Table
from nnsim.views.figure import Dots, Figure, Line, Mark, Span, Text, log_ticks

_MOST_RUNS = 6
_MOST_BUCKETS = 400  # about one for every two pixels
_LOG_FLOOR = 1e-12
_MOST_MARKED = 12


class Measure(NamedTuple):
    title: str
    column: int  # of the history
    validation_column: int
    scale: Literal["sum", "per pattern", "per output", "percent"]

    def factor(self, run: RunRecord, is_validation: bool) -> float:
        """What turns the history's figure for a `run` into this measure."""
        patterns = run.n_validation if is_validation else run.n_patterns
        divisors = {"sum": 1, "per pattern": patterns, "per output": run.n_outputs, "percent": 0.01}
        return 1 / (divisors[self.scale] or 1)


SSE = Measure("SSE", history.SSE, history.VALIDATION_SSE, "sum")
MSE = Measure("MSE", history.SSE, history.VALIDATION_SSE, "per pattern")
ACCURACY = Measure("Accuracy in %", history.ACCURACY, history.VALIDATION_ACCURACY, "percent")
MEASURES = (
    SSE,
    MSE,
    Measure("SSE per output", history.SSE, history.VALIDATION_SSE, "per output"),
    ACCURACY,
    Measure("Cross-entropy", history.CROSS_ENTROPY, history.VALIDATION_CROSS_ENTROPY, "per pattern"),
)
Key = tuple[int, bool]  # a run's number, and whether the curve is that of its validation set


def shown_runs(runs: Sequence[RunRecord]) -> dict[int, RunRecord]:
    """The last few `runs` that are not hidden, by their numbers."""
    return dict([(number, run) for number, run in enumerate(runs) if not run.is_hidden][-_MOST_RUNS:])


def differ_in_size(runs: Mapping[int, RunRecord]) -> bool:
    """Whether these `runs` sum their errors over different numbers of patterns."""
    return len({count for run in runs.values() for count in (run.n_patterns, run.n_validation) if count}) > 1


def _sides(run: RunRecord) -> tuple[bool, ...]:
    return (False, True) if run.n_validation else (False,)


def usual_height(curves: Sequence[Array]) -> float:
    """How high most of the `curves` start, or the highest ends, whatever spikes they have on the way."""
    long = [each for each in curves if len(each) >= 8]
    start = np.median([np.median(each[:5]) for each in long]) if long else 0
    ends = (each[-len(each) // 5 :].min() if len(each) >= 8 else each.max(initial=0) for each in curves)
    return float(max(start, *ends))


@dataclass(frozen=True)
class Curves:
    """One measure of some runs."""

    runs: Mapping[int, RunRecord]
    measure: Measure
    is_logarithmic: bool
    across: Span  # the epochs in view
    under_way: Array  # the last run's unfinished epoch: rows of the epoch, and then the history's columns

    def _scaled(self, values: Array, run: RunRecord, is_validation: bool) -> Array:
        values = values * self.measure.factor(run, is_validation)
        return np.asarray(np.log10(np.maximum(values, _LOG_FLOOR)) if self.is_logarithmic else values)

    @cached_property
    def points(self) -> dict[Key, tuple[Array, Array]]:
        """Each curve's epochs and heights. On a log scale the heights are powers of ten."""
        found = {}
        for number, run in self.runs.items():
            within = self.across[0] - run.first_epoch, self.across[1] - run.first_epoch
            for is_validation in _sides(run):
                column = self.measure.validation_column if is_validation else self.measure.column
                epochs, values = run.curve.points(column, _MOST_BUCKETS, within)
                is_known = np.isfinite(values)
                heights = self._scaled(values[is_known], run, is_validation)
                found[number, is_validation] = epochs[is_known] + float(run.first_epoch), heights
        return found

    def _trail(self) -> list[Line]:
        """The epoch under way, estimated from the patterns so far."""
        if not self.runs or len(self.under_way) < 2:
            return []
        number, run = list(self.runs.items())[-1]
        epochs, values = self.under_way[:, 0], self.under_way[:, 1 + self.measure.column]
        if run.curve.epochs:
            epochs = np.append(run.first_epoch + run.curve.epochs, epochs)
            values = np.append(run.curve.last[self.measure.column], values)
        is_known = np.isfinite(values)
        return (
            [Line(epochs[is_known], self._scaled(values[is_known], run, False), number, 1)]
            if is_known.sum() > 1
            else []
        )

    def _heights(self, curves: list[Array], is_zoomed: bool) -> Span:
        """A span for the upright axis. A spike that would flatten all the rest is left to run off the top."""
        values = np.concatenate([np.empty(0), *curves])
        if self.measure is ACCURACY and not is_zoomed:
            return -2, 103
        if not len(values):
            return 0, 1
        low, high = float(values.min()), float(values.max())
        if not self.is_logarithmic:
            usual = usual_height(curves)
            high = 1.6 * usual if high > 3 * usual > 0 else high
            low = low if is_zoomed else 0
        room = 0.06 * (high - low) if high - low > 1e-9 * abs(high) else max(abs(high) / 10, 0.1)
        return low if low == 0 else low - room, high + room

    def _changes(self, up: Span) -> list[Mark]:
        """An upright line wherever a parameter was changed, with what was changed where there is room."""
        marks: list[Mark] = []
        for number, run in self.runs.items():
            changes = [(at, text) for at, text in describe_changes(run) if self.across[0] <= at <= self.across[1]]
            for epoch, text in changes[-_MOST_MARKED:]:
                marks.append(Line(np.full(2, epoch), np.array(up), number, 1, is_dashed=True))
                marks.append(Text(epoch, up[1], text, number, is_flag=True))
        return marks

    def figure(self, up: Span | None = None, is_zoomed: bool = False, has_legend: bool = True) -> Figure:
        """The curves over the epochs in view. Without a span `up`, the heights in view decide it."""
        points, trail, labels = self.points, self._trail(), labels_of(self.runs)
        up = up or self._heights([*(y for _, y in points.values()), *(each.y for each in trail)], is_zoomed)
        marks: list[Mark] = [*trail]
        for (number, is_validation), (x, y) in points.items():
            label = "" if not has_legend or is_validation else labels[number]
            marks.append(Line(x, y, number, 2, is_validation, label))
            if len(x) < 4:  # too few for a line that can be seen
                marks.append(Dots(x, y, number, 6))
        if has_legend and any(is_validation for _, is_validation in points):
            marks.append(Line(np.empty(0), np.empty(0), "muted", 2, True, "validation"))
        marks += self._changes(up)
        peak, epoch = max(((y.max(), x[y.argmax()]) for x, y in points.values() if len(y)), default=(up[1], 0))
        if peak > up[1]:
            height = 10**peak if self.is_logarithmic else peak
            marks.append(Text(max(epoch, self.across[0]), up[1], f"↑ {float(f'{height:.4g}'):,g}", "muted", True))
        ticks = None, log_ticks(up) if self.is_logarithmic else None
        return Figure(marks, self.across, up, ("", self.measure.title), ticks=ticks)


def curves_table(runs: Mapping[int, RunRecord]) -> Table:
    """A row for each epoch of these `runs`, with each measure that applies.

    A long run keeps only the extremes of each stretch of epochs. Then the rows are stretches, and give both.
    """
    labels, has_stretches = labels_of(runs), any(run.curve.stride > 1 for run in runs.values())
    parts: dict[str, list[Array]] = {}
    for run in runs.values():
        curve = run.curve
        firsts = np.arange(len(curve.low)) * curve.stride + 1
        found = {"Epoch": run.first_epoch + firsts}
        if has_stretches:
            found["To epoch"] = run.first_epoch + np.minimum(firsts + curve.stride - 1, curve.epochs)
        extremes = {", lowest": curve.low, ", highest": curve.high} if has_stretches else {"": curve.low}
        for measure in MEASURES:
            for is_validation, column in ((False, measure.column), (True, measure.validation_column)):
                for suffix, rows in extremes.items():
                    title = f"{measure.title}{', validation' if is_validation else ''}{suffix}"
                    found[title] = rows[:, column] * measure.factor(run, is_validation)
        for title, values in found.items():
            parts.setdefault(title, []).append(values)
    names = [labels[number] for number, run in runs.items() for _ in run.curve.low]
    columns = (Column.of_floats(title, np.concatenate(values).astype(float)) for title, values in parts.items())
    return Table((Column.of_text("Run", names), *(each for each in columns if not np.isnan(each.values).all())))
