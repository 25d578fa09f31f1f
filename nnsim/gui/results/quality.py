"""How good the answers are: the confusion matrix with its rows, ROC and gain curves, or residuals."""

from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QAbstractItemView, QWidget

from nnsim.core.arrays import Array
from nnsim.errors import counted
from nnsim.evaluation import summary
from nnsim.evaluation.scores import Scores
from nnsim.evaluation.verdicts import Bounds
from nnsim.gui.parts import theme
from nnsim.gui.parts.chart import Chart
from nnsim.gui.parts.forms import FormDialog
from nnsim.gui.parts.widgets import Choice, boxed, button, column, label, row
from nnsim.gui.tables.grid import ROOT, Grid, Index, Role, RowsView
from nnsim.tables.table import Table
from nnsim.views.figure import Dots, Figure, Line, Mark, evenly

_GAIN, _PRECISION, _CALIBRATION = "Gain curve", "Precision and recall", "Calibration"
_SHARES = -0.02, 1.02
_GUIDE = Line(np.array([0.0, 1.0]), np.array([0.0, 1.0]), "faint", 1, is_dashed=True)


def _line(x: Array, y: Array) -> Line:
    return Line(evenly(x, 600), evenly(y, 600))


class _Confusion(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.classes: tuple[str, ...] = ()
        self.counts = np.zeros((0, 0), int)

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.counts)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.classes)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        return self.classes[section][:18] if role == Role.DisplayRole else None

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        counts, colours = self.counts[index.row()], theme.current()
        count = int(counts[index.column()])
        if role == Role.DisplayRole:
            return f"{count:,}" if count or len(counts) < 6 else ""
        if role == Role.BackgroundRole and count:
            return theme.alpha(
                colours.positive if index.row() == index.column() else colours.negative,
                0.08 + 0.42 * count / counts.sum(),
            )
        if role == Role.ForegroundRole and not count:
            return QColor(colours.faint)
        if role == Role.FontRole and len(counts) < 6:
            return theme.font(17, bold=True)
        return Qt.AlignmentFlag.AlignCenter if role == Role.TextAlignmentRole else None


class Quality(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._scores: Scores | None = None
        self._table = Table(())
        self._cells, self.matrix = _Confusion(), Grid("Confusion matrix")
        self.matrix.setModel(self._cells)
        self.matrix.setObjectName("matrix")
        self.matrix.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.matrix.selectionModel().selectionChanged.connect(self._show_rows)
        self.focus = Choice()
        self.focus.setAccessibleName("Class looked for")
        self.focus.setFixedWidth(130)
        self.focus.activated.connect(self._draw)
        self.plots, self._titles = (
            (Chart("First chart"), Chart("Second chart")),
            (label(style="heading"), label(style="heading")),
        )
        for title in self._titles:
            title.setFixedHeight(28)
        self.curve = Choice((title, title) for title in (_GAIN, _PRECISION, _CALIBRATION))
        self.curve.setAccessibleName("Second curve")
        self.curve.activated.connect(self._draw)
        self.rows, self._which = RowsView("Answered rows"), label(style="heading")
        self.verdicts, self._all = label(style="help"), button("Show all", self.matrix.clearSelection, "small")
        self._bounds = Bounds()
        self.bounds_button = button(
            "Bounds…", lambda: FormDialog(self, self._bounds, self._show_verdicts).open(), "small"
        )
        self._left = boxed(column(label("True class down, answer across", "heading"), self.matrix))
        charts = row(
            self._left,
            column(self._titles[0], self.plots[0]),
            column(row(self._titles[1], self.curve, None, self.focus), self.plots[1]),
            spacing=16,
        )
        whole = column(
            charts, row(self._which, self._all, None, self.verdicts, self.bounds_button), self.rows, margin=10
        )
        for layout, stretches in ((charts, (1, 1, 1)), (whole, (6, 0, 5))):
            for number, stretch in enumerate(stretches):
                layout.setStretch(number, stretch)
        self.setLayout(whole)

    def show_scores(self, scores: Scores, table: Table) -> None:
        """`table` has a row per answer."""
        self._scores, self._table, count = scores, table, len(scores.classes)
        self.rows.setVisible(not scores.is_pooled)  # a model without rows has none to list
        if scores.answer_names != self._cells.classes:
            self.focus.set_items((name, k) for k, name in enumerate(scores.classes))
            self.focus.setCurrentIndex(scores.focus if count else -1)
        self._cells.beginResetModel()
        self._cells.classes, self._cells.counts = (
            scores.answer_names,
            scores.confusion if count else np.zeros((0, 0), int),
        )
        self._cells.endResetModel()
        for header, room, least in ((self.matrix.horizontalHeader(), 290, 26), (self.matrix.verticalHeader(), 200, 20)):
            header.setMinimumSectionSize(least)
            header.setDefaultSectionSize(max(least, room // max(len(scores.answer_names), 1)))
        for each in (self._left, self.focus, self.curve):
            each.setVisible(count > 0)
        self._show_verdicts(self._bounds)
        self.bounds_button.setVisible(not scores.of_table)
        self.verdicts.setVisible(bool(scores.classes) or not scores.of_table)
        self._titles[1].setVisible(not count)
        self._draw()
        self._show_rows()

    def _show_verdicts(self, bounds: Bounds) -> None:
        self._bounds, scores = bounds, self._scores
        assert scores is not None
        shares = (
            f"{rule}: "
            + ", ".join(f"{number / len(scores):.1%} {verdict}" for verdict, number in counts.items() if number)
            for rule, counts in summary.verdict_counts(scores, None if bounds == Bounds() else bounds).items()
        )
        self.verdicts.setText("SNNS's verdicts.  " + "  ·  ".join(shares))

    def _draw(self) -> None:
        scores, (first, second) = self._scores, self.plots
        if scores is None:
            return
        if scores.classes:
            name = scores.classes[self.focus.value]
            titles = "ROC curve", "Gain curve"
            roc = _line(*scores.roc(self.focus.value))
            first.show_figure(
                Figure([_GUIDE, roc], _SHARES, _SHARES, ("Share of the other rows picked", f"'{name[:12]}' found"))
            )
            second.show_figure(self._second_figure(scores, self.focus.value))
            if scores.of_table:  # SNNS's verdicts are meant for outputs near 0 and 1, not for probabilities
                precision, recall = map(summary.share, scores.precision_and_recall(self.focus.value))
                self.verdicts.setText(f"'{name[:20]}': precision {precision}, recall {recall}")
        else:
            titles = "Prediction against truth", "Residuals"
            actual, predicted = scores.actual.ravel(), scores.answers.ravel()
            ends = np.array([predicted.min(), predicted.max()])
            for plot, up, values, guide in (
                (first, "True value", actual, ends),
                (second, "True value less prediction", actual - predicted, 0 * ends),
            ):
                dots = Dots(evenly(predicted, 1800), evenly(values, 1800), size=5)
                plot.show_figure(Figure.of(Line(ends, guide, "muted", 1, True), dots, titles=("Prediction", up)))
        for heading, title in zip(self._titles, titles, strict=True):
            heading.setText(title)

    def _second_figure(self, scores: Scores, focus: int) -> Figure:
        name, marks = scores.classes[focus][:12], list[Mark]([_GUIDE])
        if self.curve.value == _CALIBRATION:
            marks.append(Dots(*scores.calibration(focus)))
            return Figure(marks, _SHARES, _SHARES, (f"Chance given to '{name}'", "How often it was so"))
        if self.curve.value == _PRECISION:
            line = _line(*scores.precision_curve(focus))
            return Figure([line], _SHARES, _SHARES, (f"Recall: '{name}' found", "Precision"))
        marks.append(_line(*scores.gain(focus)))
        return Figure(marks, _SHARES, _SHARES, ("Share of all rows picked", f"'{name}' found"))

    def _show_rows(self) -> None:
        scores, picked = self._scores, self.matrix.selectionModel().selectedIndexes()
        if scores is None:
            return
        rows, which = np.arange(len(scores)), ""
        for cell in picked:
            rows = np.flatnonzero((scores.actual == cell.row()) & (scores.predicted == cell.column()))
            which = f" of '{scores.classes[cell.row()][:20]}' answered '{scores.answer_names[cell.column()][:20]}'"
        if scores.is_pooled:
            which += ". This model holds none of them, and shows means of five."
        self._which.setText(counted(len(rows), "row") + which)
        self._all.setVisible(bool(picked))
        rounded = (
            replace(c, values=c.values.round(3)) if c.name.startswith("p_") and c.kind == "number" else c
            for c in self._table.columns
        )
        self.rows.show_rows(Table(tuple(rounded)), rows[: 0 if scores.is_pooled else None], scores.rows)
