"""The rows of a table that was scored, with the reasons for the one that is chosen."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QModelIndex
from PySide6.QtWidgets import QWidget

from nnsim.errors import counted
from nnsim.evaluation.prediction import Predictor
from nnsim.evaluation.reasons import explanations
from nnsim.evaluation.scoring import score
from nnsim.gui.background import Latest, Task, Tasks
from nnsim.gui.parts.widgets import Check, button, column, label, row
from nnsim.gui.results.why import Why
from nnsim.gui.tables.actions import TableActions
from nnsim.gui.tables.grid import RowsView
from nnsim.project.project import Project
from nnsim.tables.table import Table

_REASONS = 3


class _Scoring(NamedTuple):
    model: Project
    given: Table
    answered: Table


class Scored(QWidget):
    def __init__(self, tasks: Tasks, actions: TableActions) -> None:
        super().__init__()
        self._tasks, self._actions, self._explaining = tasks, actions, Latest(tasks, "Explaining")
        self.scoring: _Scoring | None = None
        self.rows, self.why, self._title = RowsView("Scored rows"), Why(), label(style="heading")
        self.with_reasons = Check("With their three main reasons")
        self.why.setFixedWidth(440)
        self.rows.selectionModel().currentRowChanged.connect(self._explain)
        top = row(self._title, None, self.with_reasons, button("Save…", self.save, "primary"))
        self.setLayout(column(top, row(self.rows, self.why, spacing=20), margin=10))

    def show_table(self, model: Project, given: Table, answered: Table) -> None:
        self.scoring, count = _Scoring(model, given, answered), len(given.columns)
        self._title.setText(f"{given.name}: {counted(len(given), 'row')}")
        answers = (
            replace(a, values=a.values.round(3)) if a.name.startswith("p_") else a for a in answered.columns[count:]
        )
        self.rows.show_rows(Table((*answers, *answered.columns[:count])))
        self.rows.setCurrentIndex(first := self.rows.cells.index(0, 0))
        self._explain(first)

    def _explain(self, index: QModelIndex) -> None:
        self.why.show_explanation(None)
        if self.scoring and index.isValid():
            model, case = self.scoring.model, self.scoring.given.take(np.array([self.rows.cells.rows[index.row()]]))
            self._explaining.start(lambda _: explanations(Predictor.of(model), case)[0], self.why.show_explanation)

    def save(self) -> None:
        if (scoring := self.scoring) is None:
            return

        def with_reasons(task: Task) -> Table:
            return score(scoring.model, scoring.given, _REASONS, task.report)

        def export(table: Table) -> None:
            self._actions.export("Save the scored table", replace(table, name=f"{scoring.given.name}_scored"))

        if self.with_reasons.isChecked():
            self._tasks.start("Finding the reasons", with_reasons, export)
        else:
            export(scoring.answered)
