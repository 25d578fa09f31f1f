"""The list of runs with their settings, where they are named, hidden, compared and restored."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QStandardItem, QStandardItemModel
from PySide6.QtWidgets import QAbstractItemView

from nnsim.engine import history
from nnsim.errors import NnsimError
from nnsim.gui.parts import theme
from nnsim.gui.parts.widgets import button, later, row
from nnsim.gui.tables.grid import Grid
from nnsim.gui.training.scripting import copy_as_python
from nnsim.gui.views.pane import Pane, Surroundings
from nnsim.project.runs import RunRecord, describe_changes
from nnsim.tables.table import Column, Table
from nnsim.views.figure import Subject

_LINE, _MARGIN = 26, 10  # pixels, in an exported picture


def compared(runs: tuple[RunRecord, ...]) -> Table:
    """The results, then those settings in which the runs differ; for one run, its rule's."""
    if not runs:
        raise NnsimError("This view lists the runs. Press Space to make one.")
    results: dict[str, list[float]] = {
        "Epochs": [run.curve.epochs for run in runs],
        "SSE": [run.curve.last[history.SSE] for run in runs],
        "Accuracy in %": [100 * run.curve.last[history.ACCURACY] for run in runs],
        "MSE": [run.curve.last[history.SSE] / run.n_patterns if run.n_validation else np.nan for run in runs],
        "Validation MSE": [run.curve.last[history.VALIDATION_SSE] / max(run.n_validation, 1) for run in runs],
        "From epoch": [run.first_epoch or np.nan for run in runs],
    }
    settings = [
        {"Rule": run.rule.title}
        | {
            each.symbol or each.label: getattr(owner, name)
            for owner in (run.rule, run.settings)
            for name, each in owner.parameters().items()
            if name != "epochs"
        }
        for run in runs
    ]
    differing = {key: [str(each.get(key, "")) for each in settings] for one in settings for key in one}
    columns = [Column.of_text("Run", [run.name for run in runs])]
    columns += [
        Column.of_floats(name, np.array(values)) for name, values in results.items() if not np.isnan(values).all()
    ]
    columns += [Column.of_text(key, cells) for key, cells in differing.items() if len(set(cells)) > 1 or len(runs) == 1]
    changes = ["; ".join(f"{text} after {int(epoch):,}" for epoch, text in describe_changes(run)) for run in runs]
    return Table((*columns, Column.of_text("Changes", changes)) if any(changes) else tuple(columns))


def _texts(table: Table) -> list[list[str]]:
    """Each column's cells."""
    return [
        ["" if np.isnan(v) else f"{float(f'{v:.5g}') if v % 1 else v:,.10g}" for v in c.values]
        if c.kind == "number"
        else c.cells()
        for c in table.columns
    ]


class RunsPane(Pane):
    ID, TITLE = "runs", "Runs"

    def __init__(self, around: Surroundings) -> None:
        self.grid, self._cells = Grid("List of runs"), QStandardItemModel()
        super().__init__(self.TITLE, around, self.grid)
        self._table = Table(())
        self.grid.setModel(self._cells)
        self.grid.verticalHeader().hide()
        self.grid.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.grid.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self._cells.itemChanged.connect(self._take)
        self.tools.addLayout(
            row(
                button("Restore", self._restore),
                button("Delete", self._delete),
                button("Copy as Python", self._copy_script),
                None,
            )
        )
        self.caption.setText(
            "Untick a run to hide its curve, and double-click to name it. Drag along a curve to go back in time."
        )

    def work(self, subject: Subject) -> Callable[[], tuple[tuple[RunRecord, ...], Table]]:
        return lambda: (subject.project.runs, compared(subject.project.runs))

    def show_result(self, result: tuple[tuple[RunRecord, ...], Table]) -> None:
        (runs, self._table), current, colours = result, self.grid.currentIndex().row(), theme.current().curves
        if self.grid.state() == QAbstractItemView.State.EditingState:
            return
        self._cells.clear()
        self._cells.setHorizontalHeaderLabels(self._table.names)
        columns = _texts(self._table)
        for number, (run, texts) in enumerate(zip(runs, zip(*columns, strict=True), strict=True)):
            name, *others = map(QStandardItem, texts)
            name.setCheckable(True)
            name.setCheckState(Qt.CheckState.Unchecked if run.is_hidden else Qt.CheckState.Checked)
            name.setForeground(QColor(colours[number % len(colours)]))
            for item in others:
                item.setEditable(False)
            self._cells.appendRow([name, *others])
        self.grid.resizeColumnsToContents()
        self.grid.setColumnWidth(0, min(self.grid.columnWidth(0), 190))
        self.grid.selectRow(current if 0 <= current < len(runs) else len(runs) - 1)

    def table(self) -> Table:
        return self._table

    def _widths(self) -> list[int]:
        metrics = QFontMetrics(theme.font(13, bold=True))
        columns = zip(self._table.names, _texts(self._table), strict=True)
        return [max(map(metrics.horizontalAdvance, (title, *cells))) + 20 for title, cells in columns]

    def picture_size(self) -> QSize:
        return QSize(sum(self._widths()) + 2 * _MARGIN, (len(self._table) + 1) * _LINE + 2 * _MARGIN)

    def paint(self, painter: QPainter) -> None:
        """Paint the whole table for an export, however little of it is in view."""
        colours, left, widths = theme.current(), _MARGIN, self._widths()
        painter.setPen(QColor(colours.ink))
        for column, cells, width in zip(self._table.columns, _texts(self._table), widths, strict=True):
            side = Qt.AlignmentFlag.AlignRight if column.kind == "number" else Qt.AlignmentFlag.AlignLeft
            for number, text in enumerate((column.name, *cells)):
                painter.setFont(theme.font(13, bold=not number))
                box = QRectF(left + 10, _MARGIN + number * _LINE, width - 20, _LINE)
                painter.drawText(box, side | Qt.AlignmentFlag.AlignVCenter, text)
            left += width
        painter.setPen(QColor(colours.faint))
        painter.drawLine(_MARGIN, _MARGIN + _LINE, left, _MARGIN + _LINE)

    def _take(self, item: QStandardItem) -> None:
        changes = {"name": item.text().strip() or "Run", "is_hidden": item.checkState() != Qt.CheckState.Checked}
        later(partial(self._change, item.row(), changes))

    def _change(self, number: int, changes: dict[str, Any]) -> None:
        project = self.document.project
        runs = tuple(replace(run, **changes) if k == number else run for k, run in enumerate(project.runs))
        self.document.commit("Change run", replace(project, runs=runs))

    def _restore(self) -> None:
        """Bring back the selected run's weights, rule and settings."""
        self.document.about_to_edit.emit()
        if 0 <= (number := self.grid.currentIndex().row()) < len(self.document.project.runs):
            run, key = self.document.project.runs[number], object()
            if run.network is None:
                self.document.refused.emit("This run's weights were dropped to save memory. Its settings are restored.")
            self.around.controller.rewind(number, run.first_epoch + run.curve.epochs, key)
            self.document.commit(
                "Restore run", replace(self.document.project, rule=run.rule, settings=run.settings), key
            )

    def _copy_script(self) -> None:
        if 0 <= (number := self.grid.currentIndex().row()) < len(self.document.project.runs):
            copy_as_python(self.document, self.around.files, number)

    def _delete(self) -> None:
        number = self.grid.currentIndex().row()
        self.document.edit(
            "Delete run",
            lambda p: (
                replace(
                    p, runs=p.runs[:number] + p.runs[number + 1 :], is_branch=p.is_branch or number == len(p.runs) - 1
                )
                if number >= 0
                else p
            ),
        )
