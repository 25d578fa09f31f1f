"""The Table page: the target, each column's treatment, and the rows."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QSplitter, QStackedLayout, QWidget

from nnsim.errors import counted
from nnsim.gui.background import Latest, Tasks
from nnsim.gui.document import Document
from nnsim.gui.parts.forms import Form
from nnsim.gui.parts.widgets import Check, Choice, boxed, button, column, invitation, label, row
from nnsim.gui.tables.actions import TableActions
from nnsim.gui.tables.columns import ColumnsView, Overview
from nnsim.gui.tables.grid import RowsView
from nnsim.tables import table_edits
from nnsim.tables.study import Study
from nnsim.tables.treatments import Treatment

_MOST_UNITS_NAMED = 8


class TablePage(QWidget):
    def __init__(self, document: Document, tasks: Tasks, actions: TableActions) -> None:
        super().__init__()
        self._document, self._actions, self._studying = document, actions, Latest(tasks, "Looking at the columns")
        self._tasks = tasks
        self._study: Study | None = None
        self.overview: Overview | None = None
        self.target, self.shown_rows = Choice(), Choice()
        for choice, name, width in ((self.target, "Target", 190), (self.shown_rows, "Rows shown", 280)):
            choice.setAccessibleName(name)
            choice.setFixedWidth(width)
        self.target.on_choice(
            lambda name: actions.change_study("Change target", lambda study: study.with_targets(name))
        )
        self.shown_rows.activated.connect(self._show_rows)
        self.columns, self.rows = ColumnsView(), RowsView("Rows")
        self.columns.selectionModel().currentRowChanged.connect(self._show_column)
        self.rows.cells.edit = lambda *cell: actions.change_table(
            "Edit cell", lambda t: table_edits.with_cell(t, *cell)
        )
        self.form = Form(Treatment())
        self.form.edited.connect(self._treat)
        self._name, self._units = label(style="heading", wrap=True), label(style="help", wrap=True)
        self._state, self.problem = label(style="muted"), label(style="fault", wrap=True)
        self.split = label(style="help", wrap=True)
        self._proposed = button("Back to the proposal", self._forget_choice)
        self._also = Check("Predict this too")
        self._also.clicked.connect(self._toggle_target)
        self._delete_shown = button("Delete these rows", lambda: actions.delete_rows(self.rows.cells.rows))
        tools = row(
            label("Target"), self.target, button("Append…", actions.append), button("Join…", actions.join),
            button("Filter…", actions.filter), button("Options…", actions.hold_out), None,
            button("Build by hand", actions.prepare), button("Fit a model", actions.fit, "primary"),
        )  # fmt: skip
        panes = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=8)
        panes.setObjectName("clear")
        panes.addWidget(self.columns)
        panes.addWidget(boxed(column(row(self.shown_rows, self._delete_shown, None, self._state), self.rows)))
        panes.setSizes([340, 220])
        self._side = side = boxed(
            column(self._name, self.form, self._also, self._units, row(self._proposed, None), None)
        )
        side.setFixedWidth(250)
        whole = column(tools, self.split, self.problem, row(panes, side, spacing=12), margin=10, spacing=8)
        whole.setStretch(3, 1)
        self._stack = QStackedLayout(self)
        offers = button("Import a table…", actions.choose_and_open, "primary"), button("Paste", actions.paste)
        self._stack.addWidget(
            invitation(
                "From a table of customers to a decision",
                "CSV, Excel or ARFF, with a row per case. You can drop the file here.",
                *offers,
            )
        )
        self._stack.addWidget(boxed(whole))
        document.changed.connect(self._follow)

    def showEvent(self, event: QShowEvent) -> None:
        self._follow()

    def _follow(self) -> None:
        study = self._document.project.study
        if not self.isVisible():
            return
        self._stack.setCurrentIndex(study is not None)
        if study is not self._study:
            self._study, self.overview = study, None
            self.rows.setEnabled(False)  # its rows may be others now
            self._delete_shown.setEnabled(False)
            self._side.setEnabled(
                study is not None and study.table.names == [line.name for line in self.columns.cells.lines]
            )
            self.target.setEnabled(self._side.isEnabled())
            self._studying.cancel()
            if study:
                self._studying.start(lambda _: Overview.of(study), self._show, can_cancel=False)
        self._show_state()

    def _show(self, overview: Overview) -> None:
        self.overview, study, picked = overview, overview.study, max(self.shown_rows.currentIndex(), 0)
        self.target.set_items((name, name) for name in study.table.names)
        self.target.show_value(study.target)
        groups = {"All rows": np.arange(len(study.table))} | {
            title: np.flatnonzero(rows) for title, rows in overview.suspects.items()
        }
        self.shown_rows.set_items((f"{title} ({len(rows):,})", rows) for title, rows in groups.items())
        self.shown_rows.setCurrentIndex(picked if picked < len(groups) else 0)
        self.problem.setText(overview.problem)
        self.problem.setVisible(bool(overview.problem))
        self.rows.cells.marked = overview.marked
        self.rows.setEnabled(True)
        self._side.setEnabled(True)
        self._delete_shown.setEnabled(True)
        self.target.setEnabled(True)
        self.columns.show_overview(overview)
        self._show_rows()
        self._show_column()
        self._show_state()

    def _show_state(self) -> None:
        overview, recipe = self.overview, self._document.project.recipe
        if overview is None or overview.problem:
            self._state.clear()
            self.split.clear()
            return
        study = overview.study
        state = f"{counted(len(study.recipe.input_names), 'input')}, {counted(len(study.usable_rows), 'usable row')}."
        if recipe is not None and recipe not in overview.recipes:
            state += " The network was made for an earlier recipe."
        self._state.setText(state)
        self.split.setText(study.split_reason)

    def _show_rows(self) -> None:
        if self.overview:
            self.rows.show_rows(self.overview.study.table, self.shown_rows.value)
            self._delete_shown.setVisible(self.shown_rows.currentIndex() > 0 and len(self.shown_rows.value) > 0)

    def _show_column(self) -> None:
        if self.overview and self.columns.cells.lines:
            line = self.columns.current
            self._name.setText(line.name[:80])
            self.form.show_value(line.treatment)
            names, study = [name[:40] for name in line.units[:_MOST_UNITS_NAMED]], self.overview.study
            if len(line.units) > _MOST_UNITS_NAMED:
                names.append("…")
            self._also.setVisible(line.name != study.target)
            self._also.setChecked(line.name in study.more_targets)
            self._units.setText(f"Units: {', '.join(names) or 'none'}")
            self._proposed.setVisible(line.name in self.overview.study.chosen)

    def _toggle_target(self) -> None:
        name = self.columns.current.name

        def toggled(study: Study) -> Study:
            others = [each for each in study.targets if each != name]
            return (
                study.with_targets(*others) if name in study.more_targets else study.with_targets(*study.targets, name)
            )

        self._actions.change_study("Change targets", toggled)

    def _treat(self, treatment: Treatment) -> None:
        name = self.columns.current.name
        self._actions.change_study(
            "Change treatment", lambda s: replace(s, chosen={**s.chosen, s.table.column(name).name: treatment})
        )

    def _forget_choice(self) -> None:
        name = self.columns.current.name
        self._actions.change_study(
            "Change treatment", lambda s: replace(s, chosen={k: v for k, v in s.chosen.items() if k != name})
        )

    def copy(self) -> None:
        self.rows.copy(self._tasks)

    def paste(self) -> None:
        self._actions.paste()

    def delete(self) -> None:
        if self.rows.hasFocus():
            self._actions.delete_rows(self.rows.selected_rows)

    def select_all(self) -> None:
        self.rows.select_all()
