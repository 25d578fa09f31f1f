"""What the commands do with tables: import, combine, filter, fit and score."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import ClassVar

import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from nnsim.autofit import modelling
from nnsim.core.arrays import Array, Bools
from nnsim.core.parameters import Declared, parameter
from nnsim.evaluation.deleting import keeping_rows
from nnsim.evaluation.scoring import score
from nnsim.formats.model_report import save_report
from nnsim.formats.tables.reader import load_table, parse_table, read_table
from nnsim.formats.tables.sheet import patterns_from
from nnsim.formats.tables.writer import TABLE_WRITTEN, save_table
from nnsim.gui.background import Kernels, Task, Tasks
from nnsim.gui.document import Document
from nnsim.gui.parts.forms import FormDialog
from nnsim.gui.shell import preferences
from nnsim.gui.shell.files import Files
from nnsim.gui.tables.importing import ImportDialog, Uses
from nnsim.locations import examples
from nnsim.project import starts
from nnsim.project.project import Project
from nnsim.tables import table_edits
from nnsim.tables.payoffs import Payoffs
from nnsim.tables.pixels import label_and_pixels
from nnsim.tables.study import Study
from nnsim.tables.table import Kind, Table

_PASTED = "Pasted"


class Filter(Declared):
    """Keeps the rows for which the condition holds."""

    title: ClassVar[str] = "Filter rows"
    condition: str = parameter("", "Condition", "Such as age >= 18, or region != north.")


class Join(Declared):
    """Each row gets the columns of the other table's row with the same key."""

    title: ClassVar[str] = "Join a table"
    key: str = parameter("", "Key", "A column that both tables have.")


class TableActions(QObject):
    imported = Signal()
    prepared = Signal()
    fitted = Signal()
    scored = Signal(object, object, object)  # the model, the table, and the table with its answers

    def __init__(self, window: QWidget, document: Document, tasks: Tasks, files: Files, kernels: Kernels) -> None:
        super().__init__(window)
        self._window, self._document, self._tasks, self._files, self._kernels = window, document, tasks, files, kernels
        files.table_wanted.connect(self.open)

    def _preview(self, path: Path, uses: Uses, needed: Mapping[str, Kind] | None = None) -> None:
        ImportDialog(self._window, self._tasks, path.name, partial(read_table, path), uses, needed or {}).open()

    def _usual_uses(self) -> Uses:
        scoring = {"Score with this model…": self._score} if self._document.project.recipe else {}
        return {"Use as patterns": self._add_as_patterns, **scoring, "Import": self._start_study}

    def open(self, path: Path) -> None:
        preferences.remember_file(path)
        self._preview(path, self._usual_uses())

    def choose_and_open(self) -> None:
        for path in self._files.choose_table("Import a table"):
            self.open(path)

    def paste(self) -> None:
        read = partial(parse_table, QGuiApplication.clipboard().text(), Path(_PASTED))
        ImportDialog(self._window, self._tasks, "from the clipboard", read, self._usual_uses(), {}).open()

    def open_example(self, name: str, payoffs: str = "") -> None:
        def read(task: Task) -> tuple[Table, Payoffs | None]:
            amounts = Payoffs.from_table(load_table(examples() / payoffs)) if payoffs else None
            return load_table(examples() / name, report=task.report), amounts

        self._tasks.start(f"Opening {name}", read, lambda result: self._start_study(*result))

    def _start_study(self, table: Table, payoffs: Payoffs | None = None) -> None:
        if label_and_pixels(table):  # pictures are no table of customers
            self._add_as_patterns(table)
        elif self._files.may_discard():
            project = replace(starts.blank_project(), study=Study.of(table), payoffs=payoffs)
            self._document.open(project, modified=table.name == _PASTED)  # which is in no file
            self.imported.emit()

    def _add_as_patterns(self, table: Table) -> None:
        self._tasks.start("Making patterns", lambda _: patterns_from(table), self._files.add_patterns)

    def _in_background(
        self, title: str, work: Callable[[Project, Task], Project], then: Callable[[], object] = lambda: None
    ) -> None:
        self._document.about_to_edit.emit()
        before = self._document.project

        def done(project: Project) -> None:
            if self._document.project is not before:
                self._document.refused.emit(
                    f"The project was changed meanwhile, so '{title}' was dropped. Do it again."
                )
                return
            self._document.edit(title, lambda _: project)
            then()

        self._tasks.start(title, partial(work, before), done)

    def change_table(self, title: str, change: Callable[[Table], Table]) -> None:
        """Apply a `change` to the table that leaves each row in its place."""

        def changed(project: Project, _: Task) -> Project:
            study = modelling.study_in(project)
            return project.with_study(replace(study, table=change(study.table)))

        self._in_background(title, changed)

    def _keep_rows(self, title: str, stays: Callable[[Table], Bools]) -> None:
        self._in_background(title, lambda project, _: keeping_rows(project, stays(modelling.study_in(project).table)))

    def delete_rows(self, rows: Array) -> None:
        if 0 < len(rows) < len(modelling.study_in(self._document.project).table):
            self._keep_rows("Delete rows", lambda table: ~np.isin(np.arange(len(table)), rows))

    def append(self) -> None:
        for path in self._files.choose_table("Append a table"):
            self._preview(
                path, {"Append": lambda more: self.change_table("Append", partial(table_edits.append, more=more))}
            )

    def join(self) -> None:
        def ask(other: Table) -> None:
            ours = modelling.study_in(self._document.project).table
            key = next((name for name in other.names if ours.find(name) is not None), "")
            FormDialog(
                self._window,
                Join(key),
                lambda how: self.change_table("Join", lambda table: table_edits.join(table, other, how.key)),
            ).open()

        for path in self._files.choose_table("Join a table"):
            self._preview(path, {"Join…": ask})

    def filter(self) -> None:
        FormDialog(
            self._window,
            Filter(),
            lambda how: self._keep_rows("Filter", partial(table_edits.rows_where, condition=how.condition)),
        ).open()

    def change_study(self, title: str, change: Callable[[Study], Study]) -> None:
        self._document.edit(title, lambda project: project.with_study(change(modelling.study_in(project))))

    def hold_out(self) -> None:
        shares = modelling.study_in(self._document.project).shares
        FormDialog(
            self._window, shares, lambda new: self.change_study("Hold out", lambda s: replace(s, shares=new))
        ).open()

    def prepare(self) -> None:
        self._in_background("Make patterns", lambda project, _: modelling.prepare(project), self.prepared.emit)

    def fit(self) -> None:
        def fitted(project: Project, task: Task) -> Project:
            self._kernels.wait(task)
            task.can_stop = True
            return modelling.fit(project, task.report, lambda: task.is_stopped)

        if not any(task.title == "Fit" for task in self._tasks.running):
            self._in_background("Fit", fitted, self.fitted.emit)

    def score_file(self) -> None:
        if recipe := self._document.project.recipe:
            for path in self._files.choose_table("Score a table"):
                self._preview(path, {"Score…": self._score}, recipe.kinds)

    def _score(self, table: Table) -> None:
        project = self._document.project

        def scored(task: Task) -> Table:
            self._kernels.wait(task)
            return score(project, table)

        self._tasks.start("Scoring", scored, partial(self.scored.emit, project, table))

    def save_report(self) -> None:
        project = self._document.project

        def write(path: Path, task: Task) -> None:
            self._kernels.wait(task)
            save_report(project, path, task.report)

        self._files.export("Save a report", [".html"], f"{project.network.name or 'model'}_report", write, True)

    def export(self, title: str, table: Table) -> None:
        self._files.export(
            title,
            list(TABLE_WRITTEN),
            table.name,
            lambda path, task: save_table(table, path, task.report),
            can_cancel=True,
        )
